# .NET, Elixir, Perl, R and Bazel.

tool_dotnet() {
	export DOTNET_CLI_HOME=$PWD/.. DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1
	mkdir feed
	echo '<configuration><packageSources><clear/><add key="own" value="feed"/></packageSources></configuration>' >nuget.config
	project() {
		printf '<Project Sdk="Microsoft.NET.Sdk">\n<PropertyGroup>%s%s</PropertyGroup><ItemGroup>%s</ItemGroup></Project>\n' \
			"<TargetFramework>net$(dotnet --version | cut -d. -f1).0</TargetFramework>" \
			'<OutputType>Exe</OutputType><UseAppHost>false</UseAppHost><NuGetAudit>false</NuGetAudit>' "${2:-}" | put Shop.csproj
		printf '// Shop.\n%s\n' "$1" | put Program.cs
	}
	local build=(dotnet build --disable-build-servers)
	project 'return basket;'
	fault basket '' "'basket' does not exist" "${build[@]}"
	project 'return coupon;'
	fault coupon '' "'coupon' does not exist" "${build[@]}"
	project 'return 0;' '<PackageReference Include="Acme.Ledger" Version="2.0"/>'
	fault package '' Acme.Ledger "${build[@]}"
	project 'try { int.Parse("tea"); } catch (System.Exception e) { throw new System.InvalidOperationException("order @ID@", e); }'
	"${build[@]}" -o out >/dev/null
	fault crash '' FormatException dotnet out/Shop.dll
}

tool_exunit() {
	put mix.exs <<'EOF'
defmodule Shop.MixProject do
  use Mix.Project
  def project, do: [app: :shop, version: "1.0.0"]
end
EOF
	echo 'ExUnit.start()' | put test/test_helper.exs
	put test/cart_test.exs <<'EOF'
defmodule CartTest do
  use ExUnit.Case
  @tag :cart
  test "adds prices", do: assert(Enum.sum([41]) == 42)
  @tag :key
  test "has a region", do: Map.fetch!(Map.new(), :region)
  @tag :match
  test "saves", do: assert({:ok, _} = File.read("orders.csv"))
  @tag slow: true, timeout: 50
  test "waits", do: Process.sleep(5000)
end
defmodule StockTest do
  use ExUnit.Case
  @tag :stock
  test "adds prices", do: assert(Enum.sum([41]) == 42)
end
EOF
	fault cart 'test adds prices (CartTest)' '== 42' mix test --only cart
	fault stock 'test adds prices (StockTest)' '== 42' mix test --only stock
	fault key 'test has a region (CartTest)' 'key :region not found' mix test --only key
	fault match 'test saves (CartTest)' File.read mix test --only match
	fault slow 'test waits (CartTest)' 'timed out' mix test --only slow
	printf 'defmodule Cart do\n  def total, do: basket(1)\nend\n' | put lib/cart.ex
	fault compile '' 'undefined function basket/1' mix compile
}

tool_prove() {
	printf 'use Test::More;\nok 1;\nis 41, 42, "adds prices";\ndone_testing;\n' | put t/cart.t
	printf 'use Test::More;\nis_deeply {a => 1}, {a => 2}, "keeps items";\ndone_testing;\n' | put t/items.t
	printf 'use Test::More;\nuse Shop::Ledger;\n' | put t/books.t
	printf 'use Test::More;\nok 1;\ndie "the stock file is empty";\n' | put t/stock.t
	fault is 'adds prices' "got: '41'" prove "$(either -v -j2)" t/cart.t
	fault deep 'keeps items' 'Structures begin differing' prove t/items.t
	fault module '' "Can't locate Shop/Ledger.pm" prove t/books.t
	fault die '' 'the stock file is empty' prove t/stock.t
}

tool_r() {
	printf '# Cart.\ntest_that("adds prices", { expect_equal(41, 42) })\n' | put test-cart.R
	printf '# Cart.\ntest_that("has a region", { region + 1 })\n' | put test-region.R
	local run='testthat::test_dir(".", filter = commandArgs(TRUE), reporter = "check")'
	fault equal 'adds prices' '41 not equal to 42' Rscript -e "$run" cart
	fault object 'has a region' "object 'region' not found" Rscript -e "$run" region
	fault ledger '' ledger Rscript -e 'library(ledger)'
	fault stop '' 'the stock file is empty' Rscript -e 'read_the_stock_of_each_warehouse <- function(...) stop("the stock file is empty")' \
		-e 'read_the_stock_of_each_warehouse("north", "south", "east")'
}

# Bazel 6 is the last that needs no downloads.
tool_bazel() {
	touch WORKSPACE
	put rules.bzl <<'EOF'
def _lint(ctx):
    fail("the region %s is not supported" % ctx.attr.region)

lint = rule(_lint, attrs = {"region": attr.string()})
EOF
	put BUILD <<'EOF'
load(":rules.bzl", "lint")
lint(name = "north", region = "mars")
lint(name = "south", region = "mars")
filegroup(name = "till", srcs = ["//ledger:books"])
filegroup(name = "kiosk", srcs = ["//payments:cards"])
EOF
	printf '# Cart.\nshop_library(name = "cart")\n' | put cart/BUILD
	local bazel=(bazel "--output_user_root=$PWD/../bazel")
	local build=("${bazel[@]}" build --experimental_repository_disable_download --color=no --curses=no --show_progress_rate_limit=60)
	fault analysis '' 'the region mars is not supported' "${build[@]}" "$(either :north :south)"
	fault ledger '' "no such package 'ledger'" "${build[@]}" :till
	fault payments '' "no such package 'payments'" "${build[@]}" :kiosk
	fault syntax '' "'shop_library' is not defined" "${build[@]}" //cart
	fault target '' "no such target '//:west'" "${build[@]}" :west
	"${bazel[@]}" shutdown
	chmod -R u+w ../bazel
}
