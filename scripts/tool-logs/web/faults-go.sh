# Go's tools, and loggers.

# go_tests NAME COMMAND PACKAGE lists the faults of a test.
go_tests() {
	tool "$1" "$2" <<'EOF'
-- go.mod --
module example.com/shop
go 1.24
-- cart/cart_test.go --
package cart

import "testing"
@PAD@
func TestEmpty(t *testing.T) { t.Parallel(); t.Log("error: none, as expected") }

func TestTotal(t *testing.T) {
	t.Parallel()
	@BODY@
}
EOF
	fault total "$3.TestTotal" 'got 107, want 108' <<<'t.Log("loading order @ID@"); t.Errorf("total: got %d, want %d", 107, 108)'
	fault subtest "$3.TestTotal/euro" 'is locked' <<<'t.Run("dollar", func(*testing.T) {}); t.Run("euro", func(t *testing.T) { t.Fatal("order @ID@ is locked") })'
	fault nil-map "$3.TestTotal" 'nil map' <<<'var rates map[string]int; rates["eu"] = 8'
	fault timeout "$3.TestTotal" 'timed out' <<<'<-t.Context().Done()'
}
go_tests go-test 'go test -vet=off -timeout 2s ./...' example.com/shop/cart
fault build example.com/shop/cart 'undefined: rates' <<<'t.Log(rates)'
go_tests go-test-verbose 'go test -vet=off -v -timeout 2s ./...' example.com/shop/cart
go_tests gotestsum 'gotestsum -- -vet=off -timeout 2s ./...' cart

go_project='-- go.mod --
module example.com/shop
go 1.24
-- cart/cart.go --
// Package cart adds up orders.
package cart
@PAD@
@BODY@'

tool go-build 'go build ./...' <<<"$go_project"
fault undefined-rates - 'undefined: rates' <<<'var Total = rates'
fault undefined-coupons - 'undefined: coupons' <<<'var Total = coupons'
fault arguments - 'not enough arguments' <<<'func tax(net, rate int) int { return net * rate }; var Total = tax(1)'
fault no-package - example.com/rates 'go build -mod=readonly ./...' <<<'import _ "example.com/rates"'
fault vet - 'wrong type' 'go vet ./...' <<<'import "errors"; import "fmt"; var Err = errors.New(fmt.Sprintf("%d", "eight"))'
fault proxy-refused - 'connection refused' 'GOPROXY=http://127.0.0.1:@PORT@ go get example.com/rates@v1.2.0' </dev/null
fault proxy-down - 503 'GOPROXY=http://@MOCK@/503 go get example.com/rates@v1.2.0' </dev/null
fault tidy - 404 'GOPROXY=http://@MOCK@/404 go mod tidy' <<<'import _ "example.com/rates"'
fault toolchain - 'requires go >= 1.99' 'go mod edit -go=1.99 && go build ./...' </dev/null

tool golangci-lint 'golangci-lint run --allow-parallel-runners' <<<"$go_project"
fault unused-tax - 'tax is unused' <<<'func tax() {}'
fault unused-round - 'round is unused' <<<'func round() {}'
fault assignment - 'ineffectual assignment' <<<$'func Total() int {\n\tnet := 1\n\tnet = 2\n\treturn net\n}'
fault typecheck - 'undefined: rates' <<<'var Total = rates'

# logger NAME IMPORT SETUP ERROR FATAL makes a program that survives one error and stops at another.
logger() {
	tool "$1" 'go run .' <<EOF
-- go.mod --
module example.com/shop
go 1.24
require (
	github.com/sirupsen/logrus v1.10.2
	go.uber.org/zap v1.27.0
	k8s.io/klog/v2 v2.130.1
)
-- main.go --
package main

import ("errors"; "net"; "os"; $2)
@PAD@
var _, _ = net.Dial, os.Exit

func main() {
	$3
	msg, err := "cache warm-up failed, going on", errors.New("cache is cold")
	$4
	@BODY@
	$5
}
EOF
	fault refused - 'connection refused' <<<'msg = "migration failed"; _, err = net.Dial("tcp", "127.0.0.1:@PORT@")'
	fault no-file - 'no such file' <<<'msg = "migration failed"; _, err = os.Open("/tmp/@ID@/schema.sql")'
	fault locked - 'is locked' <<<'msg, err = "import failed", errors.New("table \"orders\" is locked")'
}
for handler in JSON Text; do
	logger "slog-${handler,,}" '"log/slog"' "log := slog.New(slog.New${handler}Handler(os.Stderr, nil)).With(\"service\", \"shop\", \"run\", \"@ID@\")" \
		'log.Error(msg, "err", err); log.Info("migrating", "steps", 3)' 'log.Error(msg, "err", err); log.Info("shutting down"); os.Exit(1)'
done
for preset in Production Development; do
	logger "zap-${preset,,}" '"go.uber.org/zap"' "log, _ := zap.New$preset()" \
		'log.Error(msg, zap.Error(err)); log.Info("migrating")' 'log.Fatal(msg, zap.String("run", "@ID@"), zap.Error(err))'
done
logger logrus '"github.com/sirupsen/logrus"' 'log := logrus.WithField("run", "@ID@")' \
	'log.WithError(err).Error(msg); log.Info("migrating")' 'log.WithError(err).Fatal(msg)'
logger klog '"k8s.io/klog/v2"' '' \
	'klog.ErrorS(err, msg); klog.InfoS("migrating")' 'klog.ErrorS(err, msg, "run", "@ID@"); klog.FlushAndExit(klog.ExitFlushTimeout, 1)'

tool pino 'node main.js' <<'EOF'
-- main.js --
const log = require('pino')().child({ run: '@ID@' });@PAD@
const stop = (err) => { log.fatal({ err }, 'migration failed'); process.exitCode = 1; };
log.error({ err: new Error('cache is cold') }, 'cache warm-up failed, going on');
log.info('migrating');
@BODY@
EOF
fault refused - ECONNREFUSED <<<'require("node:net").connect(@PORT@, "127.0.0.1").on("error", stop);'
fault no-file - 'no such file' <<<'require("node:fs").readFile("/tmp/@ID@/schema.sql", stop);'
fault locked - 'is locked' <<<'stop(new Error("table \"orders\" is locked"));'
