# Ruby's test runners, linter and package manager.

tool_rspec() {
	put spec/cart_spec.rb <<'EOF'
require "socket"
RSpec.describe "Cart" do
  it("adds prices") { expect(41).to eq(42) }
  it("has an owner") { nil.upcase }
  it("loads") { TCPSocket.new("127.0.0.1", @PORT@) }
  it("mails") { expect(double("mailer")).to receive(:deliver) }
  it("checks all", :aggregate_failures) { expect([1]).to include(3); expect(1).to be_nil }
end
RSpec.describe("Stock") { it("adds prices") { expect(41).to eq(42) } }
EOF
	printf '# Books.\nrequire "ledger"\n' | put books_spec.rb
	local run=(rspec --order rand --format "$(either progress documentation)")
	fault cart 'Cart adds prices' 'expected: 42' "${run[@]}" -e 'Cart adds'
	fault stock 'Stock adds prices' 'expected: 42' "${run[@]}" -e Stock
	fault nil 'Cart has an owner' upcase "${run[@]}" -e owner
	fault refused 'Cart loads' 'Connection refused' "${run[@]}" -e loads
	fault mock 'Cart mails' deliver "${run[@]}" -e mails
	fault several 'Cart checks all' 'to include 3' "${run[@]}" -e checks
	fault load '' 'cannot load such file -- ledger' "${run[@]}" books_spec.rb
}

tool_minitest() {
	put cart_test.rb <<'EOF'
require "minitest/autorun"
class CartTest < Minitest::Test
  def test_total = assert_equal(42, 41)
  def test_owner = nil.upcase
  def test_raises = assert_raises(KeyError) { 1 }
end
class StockTest < Minitest::Test
  def test_total = assert_equal(42, 41)
end
EOF
	printf '# Tasks.\ntask(:seed) { {}.fetch(:region) }\ntask(:copy) { sh "cp seed.sql db/" }\n' | put Rakefile
	fault cart CartTest#test_total 'Expected: 42' ruby cart_test.rb -n CartTest#test_total
	fault stock StockTest#test_total 'Expected: 42' ruby cart_test.rb -v -n StockTest#test_total
	fault nil CartTest#test_owner upcase ruby cart_test.rb -n test_owner
	fault raises CartTest#test_raises 'KeyError expected' ruby cart_test.rb -n test_raises
	fault rake '' 'key not found: :region' rake seed
	fault child '' "cannot stat 'seed.sql'" rake copy
}

tool_rubocop() {
	printf '# Cart.\ndef total\n  spare = 1\n  2\nend\n' | put cart.rb
	printf '# Cart.\nputs "tea"\n' | put tea.rb
	fault unused '' 'Useless assignment' rubocop --cache false --only Lint/UselessAssignment cart.rb
	fault quotes '' 'Prefer single-quoted' rubocop --cache false --only Style/StringLiterals tea.rb
}

tool_bundler() {
	gemfile() { printf 'source "http://127.0.0.1:@PORT@"\n%s\n' "$1" | put Gemfile; }
	gemfile 'gem "ledger"'
	fault ledger '' ledger bundle install --local
	fault refused '' 'Could not fetch specs' bundle install --retry 0
	gemfile 'gem "payments"'
	fault payments '' payments bundle install --local
	gemfile 'ruby "2.1.0"'
	fault ruby '' 'Your Ruby version' bundle install --local
	gemfile 'gem "rake" do'
	fault syntax '' 'syntax error' bundle install --local
}
