# Rust's tools.

crate='-- Cargo.toml --
[package]
name = "shop"
version = "0.1.0"
edition = "2021"'

# rust_tests NAME COMMAND BINARY lists the faults of a test.
rust_tests() {
	tool "$1" "$2" <<EOF
$crate
-- src/lib.rs --
#[cfg(test)]@PAD@
mod cart {
    #[test]
    fn starts_empty() {}

    #[test]
    fn adds_tax() {
        println!("loading order @ID@");
        @BODY@
    }
}
EOF
	fault total "$3cart::adds_tax" 108 <<<'assert_eq!(107, 108);'
	fault refused "$3cart::adds_tax" 'onnection' <<<'std::net::TcpStream::connect("127.0.0.1:@PORT@").unwrap();'
	fault index "$3cart::adds_tax" 'index out of bounds' <<<'let rates: Vec<u8> = vec![]; println!("{}", rates[2]);'
	fault overflow "$3cart::adds_tax" 'overflow' <<<'#[allow(unconditional_recursion)] fn sum(n: u64) -> u64 { sum(n + 1) + 1 } sum(0);'
}
rust_tests cargo-test 'cargo test --offline' ''
fault returned quote 'InvalidDigit' <<'EOF'
-- tests/quote.rs --
@PAD@#[test]
fn quote() -> Result<(), std::num::ParseIntError> { "eight".parse::<u8>().map(drop) }
EOF
rust_tests nextest 'cargo nextest run --offline --retries 1' 'shop '
fault timeout 'shop cart::adds_tax' 'timed out' <<'EOF'
std::thread::park();
-- .config/nextest.toml --
[profile.default]
slow-timeout = { period = "1s", terminate-after = 1 }
EOF

tool cargo-build 'cargo run --offline' <<<"$crate"$'\n-- src/main.rs --\n@PAD@fn main() {\n    @BODY@\n}'
fault string-for-number - 'expected `u32`' <<<'let _net: u32 = "100";'
fault number-for-flag - 'expected `bool`' <<<'let _paid: bool = 1;'
fault moved - 'moved value: `order`' <<<'let order = String::new(); drop(order); println!("{order}");'
fault panic - 'is locked' <<<'panic!("order @ID@ is locked");'
fault build-script - 'protoc is missing' <<<$'-- build.rs --\n@PAD@fn main() { panic!("protoc is missing"); }'
fault no-path - 'rates' 'printf "[dependencies]\nrates = { path = \"rates\" }\n" >>Cargo.toml; cargo build --offline' </dev/null
fault no-crate - '`coupons`' 'printf "[dependencies]\ncoupons = \"1\"\n" >>Cargo.toml; cargo build --offline' </dev/null
fault link - 'ledger' <<<'#[link(name = "ledger")] extern "C" { fn open_ledger(); } unsafe { open_ledger() }'
fault clippy-length - 'length comparison' 'cargo clippy --offline -- -D warnings' <<<'let args: Vec<_> = std::env::args().collect(); if args.len() == 0 { println!("none"); }'
fault clippy-unused - '`net`' 'cargo clippy --offline -- -D warnings' <<<'let net = 1;'
fault format - main.rs 'cargo fmt --check' <<<'let   _net=1;'
