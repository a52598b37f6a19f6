# Python's test runners, linters and package managers.

pytest_project() {
	put tests/test_users.py <<'EOF'
import os, socket, subprocess, time
import pytest

@pytest.fixture
def db():
    return socket.create_connection(("127.0.0.1", @PORT@))

def test_ok():
    pass

def test_create():
    status = 500
    print("ERROR cache is cold for @ID@")
    assert status == 201

def test_query(db):
    pass

def test_slow():
    time.sleep(30)

def test_crash():
    import ctypes
    ctypes.string_at(0)

def test_chained():
    try:
        {}["region"]
    except KeyError as e:
        raise RuntimeError("settings of tenant @ID@ are incomplete") from e

class TestProfile:
    @pytest.mark.parametrize("lang", ["en", "pt-BR"])
    def test_locale(self, lang):
        assert {"lang": lang, "tz": "UTC"} == {"lang": "en", "tz": "UTC"}

    def test_raises(self):
        with pytest.raises(ValueError):
            int("1")

def test_fixture(mailer):
    pass

def test_flaky(tmp_path_factory):
    seen = tmp_path_factory.getbasetemp() / "seen"
    if not seen.exists():
        seen.touch()
        raise OSError("disk hiccup")
EOF
	put tests/test_orders.py <<'EOF'
import pytest

def test_create():
    status = 500
    assert status == 201

def test_total():
    prices = {"tea": 3}
    assert prices["coffee"] == 4
EOF
	put broken/test_import.py <<'EOF'
import os
import stripe_client
EOF
	put conf/conftest.py <<'EOF'
import os
URL = os.environ["DATABASE_URL"]
EOF
}

tool_pytest() {
	pytest_project
	local u=tests/test_users.py o=tests/test_orders.py
	fault users-create $u::test_create '500 == 201' pytest $u -k 'create or ok' "$(either --tb=long --tb=short)"
	fault summary $u::test_create '500 == 201' pytest $u -k 'create or ok' -q "$(either --tb=no --tb=line)"
	fault orders-create $o::test_create '500 == 201' pytest $o -k create "$(either -n2 -v)"
	fault key $o::test_total "KeyError: 'coffee'" pytest $o $u -k 'total or flaky' --reruns 1 "$(either -q -v)"
	fault setup $u::test_query 'Connection refused' pytest $u -k query "$(either --tb=short --tb=native)"
	fault timeout $u::test_slow Timeout pytest $u -k slow --timeout 0.3 "$(either -q -v)"
	fault segfault $u::test_crash 'Segmentation fault' pytest $u -k crash -v "$(either -n0 -n1)"
	fault chained $u::test_chained "KeyError: 'region'" pytest $u -k chained "$(either --tb=auto --tb=short)"
	fault param "$u::TestProfile::test_locale[pt-BR]" pt-BR pytest $u -k locale "$(either -q -vv)"
	fault raises $u::TestProfile::test_raises 'DID NOT RAISE' pytest $u -k raises "$(either -rN -ra)"
	fault fixture $u::test_fixture "fixture 'mailer' not found" pytest $u -k test_fixture
	fault import broken/test_import.py "No module named 'stripe_client'" pytest broken "$(either -q -v)"
	fault conftest '' "KeyError: 'DATABASE_URL'" pytest conf
	fault usage '' 'unrecognized arguments: --browser' pytest --browser
	fault coverage '' 'Required test coverage of 90% not reached' pytest $u -k "$(either ok 'ok or en]')" --cov tests --cov-fail-under 90 -q
}

tool_unittest() {
	put test_cart.py <<'EOF'
import socket, unittest

class CartTest(unittest.TestCase):
    def test_total(self):
        """Adds the prices."""
        self.assertEqual(41, 42)

    def test_items(self):
        self.assertEqual(["tea", "milk"], ["tea", "rum"])

    def test_sizes(self):
        for size in ("S", "XL"):
            with self.subTest(size=size):
                self.assertIn(size, ("S", "M"))

class StockTest(unittest.TestCase):
    def test_total(self):
        self.assertEqual(41, 42)

class RemoteTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        socket.create_connection(("127.0.0.1", @PORT@))

    def test_ping(self):
        pass
EOF
	printf 'import ledger\n' | put test_books.py
	local run=(python -m unittest "$(either -v -b)")
	fault cart test_cart.CartTest.test_total '41 != 42' "${run[@]}" test_cart.CartTest.test_total
	fault stock test_cart.StockTest.test_total '41 != 42' "${run[@]}" test_cart.StockTest
	fault list test_cart.CartTest.test_items 'Lists differ' "${run[@]}" test_cart.CartTest.test_items
	fault subtest "test_cart.CartTest.test_sizes (size='XL')" "'XL' not found" "${run[@]}" test_cart.CartTest.test_sizes
	fault class test_cart.RemoteTest.setUpClass 'Connection refused' "${run[@]}" test_cart.RemoteTest
	fault import test_books "No module named 'ledger'" "${run[@]}" test_books
}

lint_project() {
	printf '"""Cart."""\nimport os\n' | put shop/unused.py
	printf '"""Cart."""\nprint(basket)\n' | put shop/basket.py
	printf '"""Cart."""\nprint(coupon)\n' | put shop/coupon.py
	printf '"""Cart."""\ndef total() -> int:\n    return "0"\n' | put shop/total.py
	printf '"""Cart."""\ndef half(n: int) -> float:\n    return n / 2\nhalf(None)\n' | put shop/half.py
	printf '"""Cart."""\ndef broken(:\n    pass\n' | put shop/syntax.py
	printf '"""Cart."""\nimport sys, os\nx = {  "a":1 }\n' | put shop/ugly.py
	printf '"""Cart."""\nimport sys, os\ny = [1,\n  2]\n' | put shop/messy.py
}

tool_mypy() {
	lint_project
	fault basket '' '"basket" is not defined' mypy shop/basket.py
	fault coupon '' '"coupon" is not defined' mypy shop/coupon.py
	fault return '' 'Incompatible return value' mypy "$(either --pretty --show-column-numbers)" shop/total.py
	fault argument '' 'Argument 1 to "half"' mypy "$(either --pretty --show-error-end)" shop/half.py
}

tool_pyright() {
	lint_project
	fault basket '' '"basket" is not defined' pyright shop/basket.py
	fault coupon '' '"coupon" is not defined' pyright shop/coupon.py
	fault return '' 'not assignable to return type' pyright shop/total.py
}

tool_ruff() {
	lint_project
	local check=(ruff check --no-cache --output-format "$(either full concise)")
	fault unused '' '`os` imported but unused' "${check[@]}" shop/unused.py
	fault basket '' 'Undefined name `basket`' "${check[@]}" shop/basket.py
	fault coupon '' 'Undefined name `coupon`' "${check[@]}" shop/coupon.py
	fault syntax '' 'Expected a parameter' "${check[@]}" shop/syntax.py
	fault format '' ugly.py ruff format --no-cache --check shop/ugly.py
}

tool_flake8() {
	lint_project
	fault unused '' "'os' imported but unused" flake8 --select F "$(either --count --show-source)" shop/unused.py
	fault basket '' "undefined name 'basket'" flake8 --select F "$(either --count --statistics)" shop/basket.py
	fault coupon '' "undefined name 'coupon'" flake8 --select F shop/coupon.py
}

tool_pylint() {
	lint_project
	fault unused '' 'Unused import os' pylint --persistent n shop/unused.py
	fault basket '' "Undefined variable 'basket'" pylint --persistent n shop/basket.py
	fault coupon '' "Undefined variable 'coupon'" pylint --persistent n shop/coupon.py
}

tool_black() {
	lint_project
	fault ugly '' ugly.py black --check "$(either --diff --no-color)" shop/ugly.py
	fault messy '' messy.py black --check shop/messy.py
	fault syntax '' 'annot parse' black --check shop/syntax.py
	fault isort '' 'Imports are incorrectly sorted' isort --check "$(either --diff --quiet)" shop/ugly.py
}

# wheel NAME VERSION [REQUIREMENT] makes an empty package in ./wheels.
wheel() {
	local info=$1-$2.dist-info
	mkdir -p "$info" wheels
	printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s\n' "$1" "$2" "${3:+Requires-Dist: $3}" >"$info/METADATA"
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >"$info/WHEEL"
	touch "$info/RECORD"
	python -m zipfile -c "wheels/$1-$2-py3-none-any.whl" "$info"
}

wheels() {
	wheel money 1.0
	wheel money 2.0
	wheel billing 1.0 'money<2'
	put native/setup.py <<'EOF'
from setuptools import Extension, setup
setup(name="native", version="1.0", ext_modules=[Extension("native", ["native.c"])])
EOF
	printf '// The binding.\n#include <libshop.h>\n' | put native/native.c
	printf 'import sys\nsys.exit("pg_config executable not found")\n' | put driver/setup.py
}

tool_pip() {
	wheels
	local install=(env PIP_CONFIG_FILE=/dev/null python -m pip --isolated install --disable-pip-version-check --no-cache-dir --target lib)
	local offline=("${install[@]}" --no-index -f wheels --no-build-isolation)
	fault version '' 'money==3.0' "${offline[@]}" money==3.0
	fault missing '' ledger "${offline[@]}" ledger
	fault conflict '' billing "${offline[@]}" billing money==2.0
	fault header '' 'libshop.h' "${offline[@]}" ./native
	fault metadata '' 'pg_config executable not found' "${offline[@]}" ./driver
	fault file '' requirements-dev.txt "${offline[@]}" -r requirements-dev.txt
	fault refused '' 'Connection refused' "${install[@]}" --retries 1 -i "http://127.0.0.1:$port/simple" money
}

tool_uv() {
	wheels
	local install=(uv pip install --color "$(either never always)" --no-config --no-cache --python "$(command -v python)" --target lib)
	local offline=("${install[@]}" --no-index -f wheels --no-build-isolation)
	fault version '' 'money==3.0' "${offline[@]}" money==3.0
	fault missing '' ledger "${offline[@]}" ledger
	fault conflict '' billing "${offline[@]}" billing money==2.0
	fault header '' 'libshop.h' "${offline[@]}" ./native
	fault metadata '' 'pg_config executable not found' "${offline[@]}" ./driver
	fault refused '' 'Connection refused' env UV_HTTP_RETRIES=0 "${install[@]}" --default-index "http://127.0.0.1:$port/simple" money
}

tool_poetry() {
	wheels
	export POETRY_VIRTUALENVS_CREATE=false POETRY_CACHE_DIR=$PWD/cache POETRY_KEYRING_ENABLED=false
	project() {
		printf '[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "own"\nurl = "http://127.0.0.1:@PORT@/simple"\n%s\n%b\n' \
			'[tool.poetry.dependencies]' "$1" | put pyproject.toml
	}
	project 'billing = {path = "wheels/billing-1.0-py3-none-any.whl"}\nmoney = {path = "wheels/money-2.0-py3-none-any.whl"}'
	fault conflict '' billing poetry lock
	project '' && poetry lock -q
	project 'money = "1.0"'
	fault stale '' 'pyproject.toml changed significantly' poetry install
	fault refused '' 'attempts to connect' poetry lock
}

tool_tox() {
	pytest_project
	lint_project
	put tox.ini <<'EOF'
[testenv]
skip_install = true
list_dependencies_command = python -V
allowlist_externals = pytest, flake8, shopctl
[testenv:unit]
commands = pytest -q tests/test_orders.py -k total
[testenv:lint]
commands = flake8 --select F shop/basket.py
[testenv:docs]
commands = make html
EOF
	export VIRTUALENV_NO_SEED=1 VIRTUALENV_NO_PERIODIC_UPDATE=1
	fault unit tests/test_orders.py::test_total "KeyError: 'coffee'" tox -e unit
	fault lint '' "undefined name 'basket'" tox -e lint
	fault external '' 'make is not allowed' tox -e docs
}

tool_precommit() {
	lint_project
	put .pre-commit-config.yaml <<'EOF'
repos:
- repo: local
  hooks:
  - {id: ok, name: check yaml, entry: "true", language: system}
  - {id: flake8, name: flake8, entry: flake8 --select F, language: system}
  - {id: black, name: black, entry: black, language: system}
  - {id: debug, name: no print calls, entry: 'print\(', language: pygrep}
EOF
	git init -q . && git add .
	PRE_COMMIT_COLOR=$(either never always)
	export PRE_COMMIT_COLOR PRE_COMMIT_HOME=$PWD/../cache
	fault basket '' "undefined name 'basket'" pre-commit run flake8 --files shop/basket.py
	fault coupon '' "undefined name 'coupon'" pre-commit run --files shop/coupon.py
	fault black '' ugly.py pre-commit run black --show-diff-on-failure --files shop/ugly.py
	fault grep '' 'no print calls' pre-commit run debug --files shop/basket.py
}

tool_sphinx() {
	docs() { printf '# Settings.\n%s\n' "$1" | put docs/conf.py && printf '.. Start.\n\nShop\n====\n\n%b\n' "$2" | put docs/index.rst; }
	docs '' ':ref:`billing`'
	fault label '' "undefined label: 'billing'" sphinx-build -W -E -b text docs out
	docs '' '.. mermaid::\n\n   a'
	fault directive '' 'Unknown directive type "mermaid"' sphinx-build -W -E -b text docs out
	docs 'extensions = ["shopdoc"]' ''
	fault extension '' shopdoc sphinx-build -W -E -b text docs out
}
