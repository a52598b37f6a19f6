# The JVM's compilers, build tools and test runners. Their libraries are Debian's, so nothing is downloaded.

jars() { printf '/usr/share/java/%s.jar:' "$@"; }

jupiter=$(jars junit-jupiter-{api,engine,params} junit-platform-{commons,console,engine,launcher,reporting} opentest4j apiguardian-api \
	picocli univocity-parsers open-test-reporting-{events,schema})

java_errors() {
	printf 'package shop;\nclass Basket { int n = basket; }\n' | put bad/basket/Basket.java
	printf 'package shop;\nclass Basket { int n = coupon; }\n' | put bad/coupon/Basket.java
	printf 'package shop;\nclass Basket { int n = "1"; }\n' | put bad/types/Basket.java
	printf 'package shop;\nclass Basket { Integer n = new Integer(1); }\n' | put bad/warning/Basket.java
}

# java_tests IMPORTS writes tests that fail alike under each framework.
java_tests() {
	put src/test/java/shop/CartTest.java <<EOF
package shop;
$1
public class CartTest {
    @Test public void ok() {}
    @Test public void total() { assertEquals(42, 41); }
    @Test public void owner() { String owner = null; owner.length(); }
    @Test public void remote() {
        try { new java.net.Socket("127.0.0.1", @PORT@).close(); }
        catch (java.io.IOException e) { throw new IllegalStateException("cannot load order @ID@", e); }
    }
    @Test public void exits() { Runtime.getRuntime().halt(3); }
}
EOF
	printf 'package shop;\n%s\npublic class StockTest {\n    @Test public void total() { assertEquals(42, 41); }\n}\n' "$1" |
		put src/test/java/shop/StockTest.java
}

tool_javac() {
	java_errors
	fault basket '' 'variable basket' javac bad/basket/Basket.java
	fault coupon '' 'variable coupon' javac bad/coupon/Basket.java
	fault types '' 'String cannot be converted to int' javac bad/types/Basket.java
	fault werror '' 'Integer(int)' javac -Werror -Xlint:all bad/warning/Basket.java
	fault release '' 'version 99 not supported' javac --release 99 bad/types/Basket.java
}

tool_kotlinc() {
	printf 'package shop\nval n = basket\n' | put Basket.kt
	printf 'package shop\nval n: Int = "1"\n' | put Types.kt
	fault basket '' basket kotlinc Basket.kt
	fault types '' 'type mismatch' kotlinc Types.kt
}

tool_junit() {
	java_tests 'import org.junit.jupiter.api.*; import static org.junit.jupiter.api.Assertions.*;'
	javac -g -cp "$jupiter" -d five src/test/java/shop/*.java
	local run=(java -cp "${jupiter}five" org.junit.platform.console.ConsoleLauncher --disable-banner --details "$(either tree summary)")
	fault cart shop.CartTest.total 'expected: <42> but was: <41>' "${run[@]}" -m shop.CartTest#total -m shop.CartTest#ok
	fault stock shop.StockTest.total 'expected: <42> but was: <41>' "${run[@]}" -c shop.StockTest
	fault null shop.CartTest.owner NullPointerException "${run[@]}" -m shop.CartTest#owner
	fault remote shop.CartTest.remote 'Connection refused' "${run[@]}" -m shop.CartTest#remote
	java_tests 'import org.junit.*; import static org.junit.Assert.*;'
	javac -cp "$(jars junit4)" -d four src/test/java/shop/*.java
	fault four shop.StockTest.total 'expected:<42> but was:<41>' java -cp "$(jars junit4)four" org.junit.runner.JUnitCore shop.StockTest
}

tool_testng() {
	java_tests 'import org.testng.annotations.*; import static org.testng.Assert.*;'
	javac -g -cp "$(jars testng)" -d out src/test/java/shop/*.java
	suite() {
		printf '<suite name="all" verbose="2">\n<test name="unit"><classes><class name="shop.CartTest">%s</class></classes></test></suite>\n' \
			"<methods><include name=\"$1\"/></methods>" | put suite.xml
	}
	local run=(java -cp "$(jars testng jcommander)out" org.testng.TestNG suite.xml)
	suite total
	fault total total 'expected [41] but found [42]' "${run[@]}"
	suite remote
	fault remote remote 'Connection refused' "${run[@]}"
}

# pom [DEPENDENCY] writes a project that uses the versions that Debian has.
pom() {
	plugin() {
		local versions=(/usr/share/maven-repo/org/apache/maven/plugins/"$1"/*.*.*)
		echo "<plugin><artifactId>$1</artifactId><version>${versions[0]##*/}</version></plugin>"
	}
	put pom.xml <<EOF
<project>
  <modelVersion>4.0.0</modelVersion><groupId>acme</groupId><artifactId>shop</artifactId><version>1.$round</version>
  <properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>${1:-}</dependencies>
  <build><plugins>$(plugin maven-resources-plugin)$(plugin maven-compiler-plugin)$(plugin maven-surefire-plugin)</plugins></build>
</project>
EOF
}

tool_maven() {
	java_errors
	java_tests 'import org.junit.*; import static org.junit.Assert.*;'
	cp -rs /usr/share/maven-repo ../repo
	local run=(mvn "$(either -B -Dstyle.color=always)" -o "-Dmaven.repo.local=$PWD/../repo" -Dproject.build.sourceEncoding=UTF-8)
	pom
	fault cart shop.CartTest.total 'expected:<42> but was:<41>' "${run[@]}" test -Dtest=CartTest#total -Dsurefire.rerunFailingTestsCount=$((round - 1))
	fault stock shop.StockTest.total 'expected:<42> but was:<41>' "${run[@]}" test -Dtest=StockTest
	fault remote shop.CartTest.remote 'Connection refused' "${run[@]}" test -Dtest=CartTest#remote
	fault fork '' 'forked VM terminated' "${run[@]}" -q test -Dtest=CartTest#exits
	for name in basket coupon; do
		rm -rf src/main && mkdir src/main && cp -r bad/$name src/main/java
		fault $name '' "variable $name" "${run[@]}" compile
	done
	for name in ledger payments; do
		pom "<dependency><groupId>acme</groupId><artifactId>$name</artifactId><version>2.0</version></dependency>"
		fault $name '' "acme:$name" "${run[@]}" compile
	done
	pom '<dependency><groupId>acme</groupId><artifactId>mail</artifactId></dependency>'
	fault pom '' "'dependencies.dependency.version'" "${run[@]}" compile
}

tool_gradle() {
	java_errors
	java_tests 'import org.junit.*; import static org.junit.Assert.*;'
	touch settings.gradle
	put build.gradle <<'EOF'
plugins { id 'java' }
repositories { maven { url = 'file:///usr/share/maven-repo' } }
dependencies {
    testImplementation 'junit:junit:4.x'
    if (project.hasProperty('needs')) implementation "acme:$needs:2.0"
}
if (project.hasProperty('bad')) sourceSets.main.java.srcDir "bad/$bad"
if (project.hasProperty('typo')) shipping()
test.testLogging.exceptionFormat = 'full'
tasks.register('schema', Exec) { commandLine 'cat', 'schema.json' }
tasks.register('sign') { doLast { throw new GradleException('the signing key is not set') } }
EOF
	local run=(gradle --offline --console plain -g "$PWD/../gradle")
	fault cart CartTest.total 'expected:<42> but was:<41>' "${run[@]}" test --tests CartTest.total
	fault stock StockTest.total 'expected:<42> but was:<41>' "${run[@]}" test --tests StockTest
	fault remote CartTest.remote 'Connection refused' "${run[@]}" test --tests CartTest.remote
	fault exit '' 'exit value 3' "${run[@]}" test --tests CartTest.exits
	fault basket '' 'variable basket' "${run[@]}" classes -Pbad=basket
	fault ledger '' acme:ledger "${run[@]}" classes -Pbad=types -Pneeds=ledger
	fault payments '' acme:payments "${run[@]}" classes -Pbad=types -Pneeds=payments
	fault script '' 'shipping()' "${run[@]}" classes -Ptypo
	fault exec '' 'schema.json: No such file' "${run[@]}" schema
	fault task :sign 'the signing key is not set' "${run[@]}" sign
	"${run[@]}" --stop >/dev/null
}
