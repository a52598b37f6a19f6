package fingerprint_test

import (
	"fmt"
	"log"

	"github.com/dejabug/dejabug/fingerprint"
)

func ExampleFingerprinter_Sign() {
	f, err := fingerprint.New(fingerprint.Rules{})
	if err != nil {
		log.Fatal(err)
	}
	monday := f.Sign(fingerprint.Failure{Kind: fingerprint.KindTest, Subject: "TestPay", Message: "dial tcp 192.0.2.7:5432: connection refused after 3s"})
	friday := f.Sign(fingerprint.Failure{Kind: fingerprint.KindTest, Subject: "TestShip", Message: "dial tcp 192.0.2.9:5432: connection refused after 250ms"})
	fmt.Println(monday.Text)
	fmt.Println(monday.ID == friday.ID)
	// Output:
	// dial tcp <host>:5432: connection refused after <duration>
	// true
}

func ExampleGroup() {
	f, err := fingerprint.New(fingerprint.Rules{})
	if err != nil {
		log.Fatal(err)
	}
	var sigs []fingerprint.Signature
	for _, message := range []string{
		"pulling from alpha.example.com failed with status 503",
		"pulling from beta.example.com failed with status 503",
		"pulling from alpha.example.com failed with status 401",
	} {
		sigs = append(sigs, f.Sign(fingerprint.Failure{Kind: fingerprint.KindBuild, Message: message}))
	}
	bug := fingerprint.Group(sigs, nil)
	fmt.Println("another host, same bug:", bug[sigs[0].ID] == bug[sigs[1].ID])
	fmt.Println("another status, same bug:", bug[sigs[0].ID] == bug[sigs[2].ID])
	// Output:
	// another host, same bug: true
	// another status, same bug: false
}

func ExampleFingerprinter_Volatile() {
	f, err := fingerprint.New(fingerprint.Rules{Mask: []string{`blue|green`}})
	if err != nil {
		log.Fatal(err)
	}
	text := "slot blue of cart-6d9f7c5b8d-zxqvw exited with code 137"
	for _, span := range f.Volatile(text) {
		fmt.Println(text[span.Start:span.End], span.As)
	}
	// Output:
	// blue <masked>
	// 6d9f7c5b8d <id>
	// zxqvw <id>
}

func ExampleFingerprinter_Redact() {
	f, err := fingerprint.New(fingerprint.Rules{Redact: []string{`customer-\d+`}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Redact("login of customer-4711 failed: password=swordfish"))
	// Output: login of [redacted] failed: password=[redacted]
}

func ExampleFingerprinter_Title() {
	f, err := fingerprint.New(fingerprint.Rules{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Title(fingerprint.Failure{Kind: fingerprint.KindTest, Subject: "TestImport", Message: "open /tmp/run81/prices.csv: no space left on device"}))
	// Output: TestImport: open prices.csv: no space left on device
}
