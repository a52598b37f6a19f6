# JavaScript compilers, linters, bundlers and package managers.

for pretty in false true; do
	tool "tsc$([[ $pretty == false ]] || echo -pretty)" "tsc --noEmit --strict --lib es5 --pretty $pretty src/cart.ts" <<'EOF'
-- src/cart.ts --
interface Order { net: number; tax: { rate: number } }@PAD@
@BODY@
EOF
	fault no-gross - "'gross'" <<<'export const total = (order: Order) => order.gross;'
	fault no-discount - "'discount'" <<<'export const total = (order: Order) => order.discount;'
	fault import - "'./rates'" <<<'export { rates } from "./rates";'
	fault nested - 'not assignable' <<<'const draft = { net: 1, tax: { rate: "8" } }; export const order: Order = draft;'
done

tool eslint 'eslint src' <<'EOF'
-- eslint.config.js --
module.exports = [{ rules: { 'no-undef': 'error', 'no-unused-vars': 'error', 'no-var': 'warn' } }];
-- src/banner.js --
export var banner = 'shop';
-- src/cart.js --
export var items = [];@PAD@
@BODY@
EOF
fault undefined-rates - "'rates' is not defined" <<<'export const total = rates.net;'
fault undefined-coupons - "'coupons' is not defined" <<<'export const total = coupons.net;'
fault unused - "'total' is assigned" <<<'const total = 1;'
fault syntax - 'Unexpected token' <<<'export const total = ;'
fault warnings - 'too many warnings' 'eslint --max-warnings 0 src' </dev/null
fault plugin - eslint-plugin-shop 'eslint -c plugin.config.mjs src' <<<$'-- plugin.config.mjs --\nimport "eslint-plugin-shop";'

# js_lint_faults lists what the linters find with their default rules.
js_lint_faults() {
	fault debugger - debugger <<<'debugger;'
	fault duplicate-net - "$1" <<<'export const order = { net: 1, net: 2 };'
	fault syntax - "$2" <<<'export const total = ;'
}
source_file=$'-- src/cart.js --\nexport const items = [];@PAD@\n@BODY@'

tool biome 'biome lint --colors=off src' <<<"$source_file"
js_lint_faults noDuplicateObjectKeys 'Expected an expression'
fault format - 'Formatter would have printed' 'biome format --colors=off src' <<<'export const   total = 1'

tool oxlint 'oxlint --deny-warnings -D correctness src' <<<"$source_file"
js_lint_faults "'net'" 'Unexpected token'

tool deno-lint 'deno lint src' <<<"$source_file"
js_lint_faults "'net'" xpected

tool prettier 'prettier --check src' <<<$'-- src/banner.js --\nexport const banner = "shop";'
fault cart - cart.js <<<$'-- src/cart.js --\n@PAD@export const   total = 1'
fault quote - quote.js <<<$'-- src/quote.js --\n@PAD@export const   total = 1'
fault syntax - 'Unexpected token' <<<$'-- src/cart.js --\n@PAD@export const total = ;'

tool stylelint 'stylelint "src/*.css"' <<'EOF'
-- .stylelintrc.json --
{ "rules": { "property-no-unknown": true, "color-no-invalid-hex": true } }
-- src/cart.css --
@PAD@.cart { @BODY@ }
EOF
fault colr - '"colr"' <<<'colr: red;'
fault widht - '"widht"' <<<'widht: 1px;'
fault hex - 'hex color' <<<'color: #ggg;'

tool markdownlint 'markdownlint README.md' <<<$'-- README.md --\n# Shop\n\n@BODY@'
fault heading - 'heading-increment' <<<'### Install'
fault url - 'no-bare-urls' <<<'See http://shop.example/@ID@'

tool sass 'sass src/cart.scss' <<<$'-- src/cart.scss --\n@PAD@.cart { @BODY@ }'
fault accent - '$accent' <<<'color: $accent;'
fault gutter - '$gutter' <<<'margin: $gutter;'
fault mixin - 'Undefined mixin' <<<'@include rounded;'

# bundler NAME COMMAND SYNTAX lists a bundler's faults.
bundler() {
	tool "$1" "$2" <<'EOF'
-- index.html --
<script type="module" src="/src/index.js"></script>
-- src/tax.js --
export const rate = 0.08;
-- src/index.js --
console.log('shop');@PAD@
@BODY@
EOF
	fault no-rates - rates.js <<<'import "./rates.js";'
	fault no-coupons - coupons.js <<<'import "./coupons.js";'
	fault no-export - gross <<<'import { gross } from "./tax.js"; console.log(gross);'
	fault syntax - "$3" <<<'export const total = ;'
}
bundler vite 'vite build' 'Unexpected token'
bundler rollup 'rollup src/index.js -o out.js' 'Expression expected'
bundler webpack 'webpack --mode production --module-parser-javascript-exports-presence error' 'Unexpected token'
bundler esbuild 'esbuild --bundle src/index.js --outfile=out.js' 'Unexpected ";"'

# installer NAME COMMAND [UNAUTHORIZED] lists a package manager's faults.
installer() {
	tool "$1" "$2" <<<$'-- package.json --\n{ "name": "shop", "version": "1.0.0", @BODY@ }'
	fault no-icons - ui-icons <<<'"dependencies": { "ui-icons": "^1.0.0" }'
	fault no-fonts - ui-fonts <<<'"dependencies": { "ui-fonts": "^1.0.0" }'
	fault no-version - ui-core <<<'"dependencies": { "ui-core": "^9.0.0" }'
	fault unauthorized - "${3:-401}" "$2 --registry http://@MOCK@/401/" <<<'"dependencies": { "ui-core": "^1.0.0" }'
	fault script - 'schema is out of date' <<'EOF'
"scripts": { "postinstall": "node check.js" }
-- check.js --
@PAD@throw new Error('schema is out of date');
EOF
}
installer npm 'npm install'
fault refused - ECONNREFUSED 'npm install --registry http://127.0.0.1:@PORT@/' <<<'"dependencies": { "ui-core": "^1.0.0" }'
fault peer-charts - ui-charts <<<'"dependencies": { "ui-core": "^2.0.0", "ui-charts": "^1.0.0" }'
fault peer-forms - ui-forms <<<'"dependencies": { "ui-core": "^2.0.0", "ui-forms": "^3.0.0" }'
fault no-script - 'Missing script: "build"' 'npm run build' <<<'"scripts": {}'
fault no-lock - package-lock.json 'npm ci' <<<'"scripts": {}'
fault dependency-script - 'no compiler for addon' 'npm install --install-links' <<'EOF'
"dependencies": { "addon": "file:addon" }
-- addon/package.json --
{ "name": "addon", "version": "1.0.0", "scripts": { "install": "node build.js" } }
-- addon/build.js --
@PAD@throw new Error('no compiler for addon');
EOF
installer pnpm 'pnpm install --no-frozen-lockfile'
fault no-lock - pnpm-lock.yaml 'pnpm install --frozen-lockfile' <<<'"dependencies": { "ui-core": "^1.0.0" }'
installer yarn 'yarn install --non-interactive' 'find package "ui-core"'
installer bun-install 'bun install'

tool turbo 'turbo run build --log-order=stream' <<'EOF'
-- package.json --
{ "name": "shop", "packageManager": "npm@11.0.0", "workspaces": ["packages/*"] }
-- package-lock.json --
{ "lockfileVersion": 3, "packages": {} }
-- turbo.json --
{ "tasks": { "build": {} } }
-- packages/ui/package.json --
{ "name": "ui", "scripts": { "build": "echo built" } }
-- packages/cart/package.json --
{ "name": "cart", "scripts": { "build": "node build.js" } }
-- packages/cart/build.js --
@PAD@@BODY@
EOF
fault undefined-rate - "reading 'rate'" <<<'const region = {}; region.tax.rate;'
fault import - "Cannot find module './rates'" <<<'require("./rates");'
fault no-task - 'task `deploy`' 'turbo run deploy' </dev/null

# transpiler NAME COMMAND SYNTAX lists the faults of a tool that reads one source file.
transpiler() {
	tool "$1" "$2" <<<"$source_file"
	fault syntax - "$3" <<<'export const total = ;'
	fault string - 'nterminated' <<<'export const name = "shop;'
}
transpiler babel 'babel src -d out' 'Unexpected token'
transpiler swc 'swc src -d out' 'Expression expected'
transpiler terser 'terser --module src/cart.js' 'Unexpected token'
transpiler tsx 'tsx src/cart.js' 'Unexpected ";"'

tool less 'lessc src/cart.less' <<<$'-- src/cart.less --\n@PAD@.cart { @BODY@ }'
fault accent - @accent <<<'color: @accent;'
fault gutter - @gutter <<<'margin: @gutter;'

tool svelte-check 'svelte-check' <<<$'-- tsconfig.json --\n{ "compilerOptions": { "skipLibCheck": true } }\n-- Cart.svelte --\n<script lang="ts">@PAD@\n@BODY@\n</script>'
fault no-rates - "'rates'" <<<'const total = rates;'
fault no-coupons - "'coupons'" <<<'const total = coupons;'

tool knip 'knip' <<<$'-- package.json --\n{ "main": "index.js" }\n-- index.js --\n@PAD@@BODY@'
fault unused-file - rates.js <<<$'-- rates.js --\nexport const rate = 8;'
fault unlisted - ui-icons <<<'import "ui-icons";'

tool commitlint 'commitlint -x @commitlint/config-conventional <message' <<<$'-- message --\n@BODY@'
fault type - 'type must be one of' <<<'feature: add order @ID@'
fault stop - 'full stop' <<<'fix: add order @ID@.'

tool cspell 'cspell README.md' <<<$'-- README.md --\n# Shop@PAD@\n@BODY@'
fault recieve - recieve <<<'We recieve orders.'
fault shiping - shipingg <<<'Free shipingg.'

tool html-validate 'html-validate index.html' <<<$'-- index.html --\n@PAD@@BODY@'
fault alt - '"alt"' <<<'<img src="cart.png">'
fault button - '"type"' <<<'<button>Pay</button>'

tool redocly 'REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true redocly lint --extends minimal api.yaml' <<'EOF'
-- api.yaml --
openapi: 3.0.0@PAD@
info: { title: Shop, version: '1' }
paths: {}
components: { schemas: { Cart: @BODY@ } }
EOF
fault reference - "resolve \$ref" <<<"{ \$ref: '#/components/schemas/Money' }"
fault key - '`typ`' <<<'{ typ: object }'

tool depcruise 'depcruise src' <<'EOF'
-- .dependency-cruiser.json --
{ "forbidden": [
  { "name": "no-circular", "severity": "error", "from": {}, "to": { "circular": true } },
  { "name": "not-to-unresolvable", "severity": "error", "from": {}, "to": { "couldNotResolve": true } }
] }
-- src/tax.js --
import './cart.js';
-- src/cart.js --
@PAD@@BODY@
EOF
fault circular - no-circular <<<'import "./tax.js";'
fault no-rates - rates.js <<<'import "./rates.js";'

# node_logger NAME SETUP ERROR makes a program that survives one error and stops at another.
node_logger() {
	tool "$1" 'node main.js' <<EOF
-- main.js --
$2@PAD@
const report = (msg, err) => $3;
const stop = (err) => { report('migration failed', err); process.exitCode = 1; };
report('cache warm-up failed, going on', new Error('cache is cold'));
log.info('migrating');
@BODY@
EOF
	fault refused - ECONNREFUSED <<<'require("node:net").connect(@PORT@, "127.0.0.1").on("error", stop);'
	fault locked - 'is locked' <<<'stop(new Error("table \"orders\" is locked"));'
}
node_logger bunyan "const b = require('bunyan'), log = b.createLogger({ name: 'shop', run: '@ID@', serializers: b.stdSerializers });" \
	'log.error({ err }, msg)'
node_logger winston "const w = require('winston'), log = w.createLogger({ transports: [new w.transports.Console()] });" \
	"log.error(msg, { error: err.message, run: '@ID@' })"
