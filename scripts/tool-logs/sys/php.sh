# PHP's test runner and package manager.

tool_phpunit() {
	put tests/CartTest.php <<'EOF'
<?php
class CartTest extends PHPUnit\Framework\TestCase {
    function testTotal() { $this->assertSame(42, 41); }
    function testName() { $this->assertSame("tea", "rum"); }
    function testOwner() { $owner = null; $owner->name(); }
    function testLoad() { throw new RuntimeException("order @ID@ is locked"); }
    /** @dataProvider sizes */
    function testFits($size) { $this->assertLessThan(10, $size); }
    static function sizes() { return [[1], [12]]; }
    function testMemory() { ini_set("memory_limit", "16M"); str_repeat("x", 1 << 26); }
}
EOF
	printf '<?php\nclass StockTest extends PHPUnit\\Framework\\TestCase {\n function testTotal() { $this->assertSame(42, 41); }\n}\n' |
		put tests/StockTest.php
	printf '<?php\nfunction total( {\n' | put syntax.php
	local run=(phpunit tests --do-not-cache-result --filter)
	fault cart CartTest::testTotal '41 is identical to 42' "${run[@]}" CartTest::testTotal
	fault stock StockTest::testTotal '41 is identical to 42' "${run[@]}" StockTest
	fault strings CartTest::testName tea "${run[@]}" testName
	fault null CartTest::testOwner 'name() on null' "${run[@]}" testOwner
	fault exception CartTest::testLoad 'is locked' "${run[@]}" testLoad
	fault data 'CartTest::testFits with data set #1' '12 is less than 10' "${run[@]}" testFits
	fault memory '' 'Allowed memory size' "${run[@]}" testMemory
	fault syntax '' 'syntax error' php -l syntax.php
}

tool_composer() {
	export COMPOSER_HOME=$PWD/../composer COMPOSER_ALLOW_SUPERUSER=1
	needs() { printf '{\n"repositories": [{"packagist.org": false}], "scripts": {"seed": "cp seed.sql db/"}, "require": {%s}}\n' "$1" | put composer.json; }
	needs '"acme/ledger": "^2.0"'
	fault ledger '' acme/ledger composer update
	needs '"acme/payments": "^2.0"'
	fault payments '' acme/payments composer update
	needs '"ext-shop": "*"'
	fault extension '' ext-shop composer update
	fault script '' "cannot stat 'seed.sql'" composer seed
	fault command '' 'Command "deploy" is not defined' composer -n deploy
}
