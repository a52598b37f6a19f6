# JavaScript test runners.

# js_faults SUBJECT lists what can go wrong in any runner's test.
js_faults() {
	fault undefined-rate "$1" "reading 'rate'" <<<'const region = {}; region.tax.rate;'
	fault undefined-code "$1" "reading 'code'" <<<'const region = {}; region.currency.code;'
	fault refused "$1" ECONNREFUSED <<<'await new Promise((_, fail) => net.connect(@PORT@, "127.0.0.1").on("error", fail));'
	fault locked "$1" 'is locked' <<<'console.error("Error: cache is cold, going on"); throw new Error("order @ID@ is locked");'
}

tool vitest 'vitest run --retry=1' <<'EOF'
-- src/cart.test.js --
import net from 'node:net';
import { describe, expect, test } from 'vitest';@PAD@
describe('cart', () => {
  test('starts empty', () => expect([]).toEqual([]));
  test('adds tax', { timeout: 500 }, async () => {
    @BODY@
  });
});
EOF
js_faults 'src/cart.test.js > cart > adds tax'
fault total 'src/cart.test.js > cart > adds tax' 'expected 107 to be 108' <<<'expect(107).toBe(108);'
fault timeout 'src/cart.test.js > cart > adds tax' 'timed out' <<<'await new Promise(() => {});'
fault other-file 'src/quote.test.js > cart > adds tax' 'timed out' <<'EOF'
-- src/quote.test.js --
import { describe, test } from 'vitest';@PAD@
describe('cart', () => test('adds tax', { timeout: 500 }, () => new Promise(() => {})));
EOF
fault import src/quote.test.js './rates.js' <<'EOF'
-- src/quote.test.js --
@PAD@import './rates.js';
EOF
fault unhandled - 'queue is closed' <<<'Promise.reject(new Error("queue is closed")); await new Promise((go) => setTimeout(go, 20));'

tool jest 'jest' <<'EOF'
-- package.json --
{}
-- src/cart.test.js --
const net = require('node:net');@PAD@
describe('cart', () => {
  test('starts empty', () => expect([]).toEqual([]));
  test('adds tax', async () => {
    @BODY@
  }, 500);
});
EOF
js_faults 'src/cart.test.js › cart › adds tax'
fault total 'src/cart.test.js › cart › adds tax' 108 <<<'expect(107).toBe(108);'
fault object 'src/cart.test.js › cart › adds tax' EUR <<<'expect({ net: 100, currency: "USD" }).toEqual({ net: 100, currency: "EUR" });'
fault timeout 'src/cart.test.js › cart › adds tax' 'Exceeded timeout' <<<'await new Promise(() => {});'
fault import src/quote.test.js "Cannot find module './rates'" <<'EOF'
-- src/quote.test.js --
@PAD@require('./rates');
EOF
fault worker src/cart.test.js SIGKILL 'jest --maxWorkers=2 --no-cache' <<'EOF'
process.kill(process.pid, 'SIGKILL');
-- src/quote.test.js --
test('quotes', () => {});
EOF
fault coverage - 'Coverage for functions' "jest --coverage --coverageThreshold='{\"global\":{\"functions\":90}}'" <<'EOF'
require('./tax');
-- src/tax.js --
@PAD@exports.tax = (net) => net * 0.08;
EOF

tool mocha 'mocha --timeout 500 --retries 1' <<'EOF'
-- test/cart.js --
const assert = require('node:assert');
const net = require('node:net');@PAD@
describe('cart', () => {
  it('starts empty', () => {});
  it('adds tax', async () => {
    @BODY@
  });
});
EOF
js_faults 'cart adds tax'
fault total 'cart adds tax' '107 !== 108' <<<'assert.strictEqual(107, 108);'
fault timeout 'cart adds tax' 'Timeout of 500ms exceeded' <<<'await new Promise(() => {});'
fault hook 'quote "before all" hook for "quotes"' 'no fixture' <<'EOF'
-- test/quote.js --
@PAD@describe('quote', () => { before(() => { throw new Error('no fixture named rates'); }); it('quotes', () => {}); });
EOF
fault import - "Cannot find module './rates'" <<'EOF'
-- test/quote.js --
@PAD@require('./rates');
EOF

tool jasmine 'jasmine cart.spec.js' <<'EOF'
-- cart.spec.js --
const net = require('node:net');@PAD@
describe('cart', () => {
  it('starts empty', () => expect([]).toEqual([]));
  it('adds tax', async () => {
    @BODY@
  }, 500);
});
EOF
js_faults 'cart adds tax'
fault total 'cart adds tax' 'Expected 107 to be 108' <<<'expect(107).toBe(108);'
fault timeout 'cart adds tax' 'did not complete' <<<'await new Promise(() => {});'

for reporter in spec tap; do
	tool node-test-$reporter "node --test --test-reporter=$reporter" <<'EOF'
-- test/cart.test.js --
const assert = require('node:assert');
const net = require('node:net');
const { describe, it } = require('node:test');@PAD@
describe('cart', () => {
  it('starts empty', () => {});
  it('adds tax', { timeout: 500 }, async () => {
    @BODY@
  });
});
EOF
	js_faults 'test/cart.test.js > adds tax'
	fault total 'test/cart.test.js > adds tax' '107 !== 108' <<<'assert.strictEqual(107, 108);'
	fault object 'test/cart.test.js > adds tax' EUR <<<'assert.deepStrictEqual({ net: 100, currency: "USD" }, { net: 100, currency: "EUR" });'
	fault timeout 'test/cart.test.js > adds tax' 'timed out' <<<'await new Promise((go) => setTimeout(go, 900));'
	fault import test/quote.test.js "Cannot find module './rates'" <<'EOF'
-- test/quote.test.js --
@PAD@require('./rates');
EOF
done

tool ava 'ava' <<'EOF'
-- package.json --
{}
-- test/cart.mjs --
import net from 'node:net';
import test from 'ava';@PAD@
test('starts empty', (t) => t.pass());
test('adds tax', async (t) => {
  @BODY@
});
EOF
js_faults 'adds tax'
fault total 'adds tax' 108 <<<'t.is(107, 108);'
fault timeout 'adds tax' 'timeout exceeded' <<<'t.timeout(300); await new Promise((go) => setTimeout(go, 900));'

tool tape 'tape cart.js' <<'EOF'
-- cart.js --
const test = require('tape');@PAD@
test('starts empty', async (t) => t.pass());
test('adds tax', async (t) => {
  @BODY@
});
EOF
fault total 'adds tax' 108 <<<'t.equal(107, 108);'
fault currency 'adds tax' EUR <<<'t.deepEqual({ currency: "USD" }, { currency: "EUR" });'
fault locked 'adds tax' 'is locked' <<<'t.error(new Error("order @ID@ is locked"));'

tool bun-test 'bun test' <<'EOF'
-- src/cart.test.js --
import net from 'node:net';
import { describe, expect, test } from 'bun:test';@PAD@
describe('cart', () => {
  test('starts empty', () => expect([]).toEqual([]));
  test('adds tax', async () => {
    @BODY@
  }, 500);
});
EOF
fault undefined-rate 'src/cart.test.js > cart > adds tax' tax.rate <<<'const region = {}; console.log(region.tax.rate);'
fault locked 'src/cart.test.js > cart > adds tax' 'is locked' <<<'throw new Error("order @ID@ is locked");'
fault total 'src/cart.test.js > cart > adds tax' 108 <<<'expect(107).toBe(108);'
fault timeout 'src/cart.test.js > cart > adds tax' 'timed out' <<<'await new Promise(() => {});'
fault import - './rates.js' <<'EOF'
-- src/quote.test.js --
@PAD@import './rates.js';
EOF

tool deno-test 'deno test --allow-net=127.0.0.1' <<'EOF'
-- cart.test.js --
import assert from 'node:assert';
import net from 'node:net';@PAD@
Deno.test('starts empty', () => {});
Deno.test('adds tax', async () => {
  @BODY@
});
EOF
js_faults 'cart.test.js > adds tax'
fault total 'cart.test.js > adds tax' 108 <<<'assert.strictEqual(107, 108);'
fault permission 'cart.test.js > adds tax' 'Requires env access' <<<'Deno.env.get("REGION");'

tool playwright 'CHROMIUM=$(command -v chromium) playwright test' <<'EOF'
-- playwright.config.js --
const args = ['--disable-background-networking', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
const use = { launchOptions: { executablePath: process.env.CHROMIUM, args }, actionTimeout: 1000 };
module.exports = { reporter: 'list', timeout: 120000, expect: { timeout: 1000 }, projects: [{ name: 'chromium', use }] };
-- cart.spec.js --
const { expect, test } = require('@playwright/test');@PAD@
test('checks out', async ({ page }) => {
  await page.setContent('<h1>Cart</h1><button>Add</button><button>Add</button>');
  @BODY@
});
EOF
fault no-pay-button 'cart.spec.js › checks out' '#pay' <<<'await page.locator("#pay").click();'
fault no-coupon-button 'cart.spec.js › checks out' '#coupon' <<<'await page.locator("#coupon").click();'
fault heading 'cart.spec.js › checks out' Basket <<<'await expect(page.locator("h1")).toHaveText("Basket");'
fault refused 'cart.spec.js › checks out' ERR_CONNECTION_REFUSED <<<'await page.goto("http://127.0.0.1:@PORT@/orders/@ID@");'

# node_faults SUBJECT lists the ways in which a Node.js process dies.
node_faults() {
	fault undefined-rate "$1" "reading 'rate'" <<<'const region = {}; region.tax.rate;'
	fault total "$1" '107 !== 108' <<<'console.log("order @ID@"); assert.strictEqual(107, 108);'
	fault object "$1" EUR <<<'assert.deepStrictEqual({ net: 100, currency: "USD" }, { net: 100, currency: "EUR" });'
	fault falsy "$1" 'queue.length' <<<$'const queue = [];\nassert.ok(queue.length);'
	fault refused "$1" ECONNREFUSED <<<'require("node:net").connect(@PORT@, "127.0.0.1");'
	fault fetch "$1" 'other side closed' <<'EOF'
const server = require('node:net').createServer((socket) => socket.on('data', () => socket.end()));
server.listen(0, '127.0.0.1', () => fetch(`http://127.0.0.1:${server.address().port}/`));
EOF
	fault no-file "$1" rates.json <<<'require("node:fs").readFileSync("/tmp/@ID@/rates.json");'
	fault import "$1" "Cannot find module './rates'" <<<'require("./rates");'
	fault heap "$1" 'heap out of memory' <<<'const all = []; for (;;) all.push({ at: all.length });'
	fault native-check "$1" 'Assertion failed' <<<'new (process.binding("tcp_wrap").TCP)("client");'
}

tool node 'node --max-old-space-size=24 cart.js' <<'EOF'
-- cart.js --
const assert = require('node:assert');@PAD@
@BODY@
EOF
node_faults -

tool node-harness 'node $SCRIPTS/harness.js test/parallel/*.js' <<'EOF'
-- test/parallel/test-banner.js --
-- test/parallel/test-cart.js --
const assert = require('node:assert');@PAD@
@BODY@
-- test/parallel/test-widths.js --
EOF
node_faults parallel/test-cart
fault timeout parallel/test-cart timeout <<<'console.log("listening on @PORT@"); setInterval(() => {}, 1000);'
fault other-timeout parallel/test-quote timeout <<<$'-- test/parallel/test-quote.js --\nsetInterval(() => {}, 1000);'
fault segfault parallel/test-cart SIGSEGV <<<'process.kill(process.pid, "SIGSEGV");'
fault inner-spec parallel/test-cart 'is locked' <<'EOF'
const { test } = require('node:test');
test('starts empty', () => {});
test('adds tax', () => { throw new Error('order @ID@ is locked'); });
EOF

tool node-tap 'tap --disable-coverage --reporter=tap test/cart.js' <<'EOF'
-- package.json --
{}
-- test/cart.js --
const tap = require('tap');@PAD@
tap.test('adds tax', async (t) => {
  @BODY@
});
EOF
fault total 'adds tax' 108 <<<'t.equal(107, 108);'
fault currency 'adds tax' EUR <<<'t.same({ currency: "USD" }, { currency: "EUR" });'
fault locked 'adds tax' 'is locked' <<<'throw new Error("order @ID@ is locked");'

tool uvu 'uvu test' <<'EOF'
-- test/cart.js --
const assert = require('uvu/assert');
const net = require('node:net');
const { test } = require('uvu');@PAD@
test('starts empty', () => {});
test('adds tax', async () => {
  @BODY@
});
test.run();
EOF
js_faults '"adds tax"'

tool qunit 'qunit test' <<'EOF'
-- test/cart.js --
const net = require('node:net');@PAD@
QUnit.module('cart');
QUnit.test('adds tax', async (assert) => {
  @BODY@
});
EOF
js_faults 'cart > adds tax'
fault total 'cart > adds tax' 108 <<<'assert.strictEqual(107, 108);'

tool cucumber 'cucumber-js' <<'EOF'
-- features/cart.feature --
Feature: Cart@PAD@
  Scenario: adds tax
    Given an order
    Then the total has tax
-- features/steps.js --
const assert = require('node:assert');
const net = require('node:net');
const { Given, Then } = require('@cucumber/cucumber');@PAD@
Given('an order', () => {});
Then('the total has tax', async () => {
  @BODY@
});
EOF
js_faults 'features/cart.feature > adds tax'
fault total 'features/cart.feature > adds tax' 108 <<<'assert.strictEqual(107, 108);'
