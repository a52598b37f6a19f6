# Julia, Zig and Dart.

tool_julia() {
	printf 'using Test\ntotal() = 41\n@testset "cart" begin\n@test total() == 42\nend\n' | put cart.jl
	printf 'using Test\n@testset "place" begin\n@test Dict()[:region] == 1\nend\n' | put place.jl
	printf '# Stock.\nprintln(basket)\n' | put stock.jl
	export JULIA_DEPOT_PATH=$PWD/../depot:
	fault total cart 'total() == 42' julia cart.jl
	fault key place 'key :region not found' julia place.jl
	fault name '' '`basket` not defined' julia stock.jl
}

tool_zig() {
	printf '// Cart.\npub fn main() void { _ = basket; }\n' | put basket.zig
	printf '// Cart.\npub fn main() void { const spare = 1; }\n' | put spare.zig
	fault basket '' "undeclared identifier 'basket'" zig ast-check basket.zig
	fault spare '' 'unused local constant' zig ast-check spare.zig
}

tool_dart() {
	export HOME=$PWD/.. DASH__SUPPRESS_ANALYTICS=true
	printf '// Cart.\nvoid main() { print(basket); }\n' | put basket.dart
	printf '// Cart.\nvoid main() { int.parse("tea"); }\n' | put parse.dart
	printf '// Cart.\nvoid main() { <int>[].first; }\n' | put first.dart
	fault compile '' "Undefined name 'basket'" dart basket.dart
	fault parse '' FormatException dart parse.dart
	fault first '' 'No element' dart first.dart
}
