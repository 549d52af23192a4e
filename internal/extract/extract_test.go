package extract

import (
	"bytes"
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
	"testing"
)

func mustRead(t testing.TB, name string, data []byte) *Document {
	t.Helper()
	doc, err := Read(t.Context(), File{Name: name, Data: data})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return doc
}

func wantText(t *testing.T, doc *Document, want string) {
	t.Helper()
	if got := doc.Text(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func wantRefusal(t *testing.T, name string, data []byte, want error) {
	t.Helper()
	if _, err := Read(t.Context(), File{Name: name, Data: data}); !errors.Is(err, want) {
		t.Errorf("%s: got %v, want %v", name, err, want)
	}
}

func TestCSVWithAnOpenQuoteLosesNothing(t *testing.T) {
	doc := mustRead(t, "a.csv", []byte("a,b\n\"x,1\ny,2"))
	if wantText(t, doc, "a,b\n\"x,1\ny,2"); len(doc.Notes) != 1 || !strings.Contains(doc.Notes[0], "line 2") {
		t.Errorf("notes: %q", doc.Notes)
	}
}

func TestHTML(t *testing.T) {
	doc := mustRead(t, "a.html", []byte(`<meta charset="koi8-r"><title> T </title><script>x()</script><h2>`+"\xe4\xc1"+` <a href="#h">#</a></h2>
		<p>a_b &lt; 5 &amp; c&nbsp;d <img alt="logo" src="data:image/png;base64,AAAA"></p>
		<table><tr><th>Region<th colspan=2>Sales<tr><td rowspan=2>North<td><p>1<p>2<td>3<tr><td>4<td>5</table>
		<table><tr><td><h1>Layout</h1><td>only</table>`))
	wantText(t, doc, "## Да\n\na_b < 5 & c d ![logo](data:image/png;base64...)\n\n"+
		"| Region | Sales | Sales |\n| --- | --- | --- |\n| North | 1 2 | 3 |\n| North | 4 | 5 |\n\n# Layout\n\nonly")
	if doc.Title != "T" {
		t.Errorf("title %q", doc.Title)
	}
}

func TestDeepQuotesDoNotMultiply(t *testing.T) {
	wantText(t, mustRead(t, "a.html", []byte(strings.Repeat("<blockquote>", 400)+"text")), strings.Repeat("> ", maxNesting)+"text")
}

func TestWebPageKeepsItsMainContent(t *testing.T) {
	address, _ := url.Parse("https://example.com/news/today")
	story := strings.Repeat("<p>"+strings.Repeat("The council met, and decided to build a bridge. ", 6)+"</p>", 4)
	for name, page := range map[string]string{
		"article":  `<nav>Menu</nav><div class="sidebar">Advert</div><article>` + story + `<p>See <a href="../plan?x=1&amp;y=2">the plan</a>.</p></article>`,
		"footnote": `<div id="header">Menu</div><div class="with-sidebar">` + story + `</div><div class="footnotes"><a href="/plan?x=1&amp;y=2">the plan</a></div><footer>Advert</footer>`,
		"list":     `<nav>Menu</nav><main><ul><li><a href="/plan?x=1&amp;y=2">the plan</a></ul></main><footer>Advert</footer>`,
	} {
		doc, err := Read(t.Context(), File{Data: []byte(page), Type: "text/html", URL: address})
		if err != nil {
			t.Fatal(err)
		}
		if text := doc.Text(); !strings.Contains(text, "[the plan](https://example.com/plan?x=1&y=2)") || strings.Contains(text, "Menu") || strings.Contains(text, "Advert") {
			t.Errorf("%s: got %s", name, text)
		}
	}
}

func TestLongJSONIsSpreadAndKeepsItsDigits(t *testing.T) {
	text := mustRead(t, "a.json", []byte("["+strings.Repeat("9007199254740993,", 200)+"1.10]")).Text()
	if strings.Count(text, "\n9007199254740993,") != 200 || !strings.HasSuffix(text, "1.10\n]") {
		t.Errorf("got %.100s", text)
	}
}

func TestMail(t *testing.T) {
	doc := mustRead(t, "a.eml", []byte(`From: =?iso-8859-1?q?M=FCller?= <m@example.com>
Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=
Content-Type: multipart/mixed; boundary=a

--a
Content-Type: multipart/alternative; boundary=b

--b
Content-Type: text/plain

plain form
--b
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<p>Sch=F6n</p>
--b--
--a
Content-Type: application/vnd.ms-excel; name=list.csv
Content-Transfer-Encoding: base64

`+base64.StdEncoding.EncodeToString([]byte("a;b\n1;2"))+`
--a
Content-Type: application/pdf; name=broken.pdf

nothing
--a--
`))
	wantText(t, doc, "From: Müller <m@example.com>\nSubject: Grüße\n\nSchön")
	wantInside(t, doc, "list.csv: a", "broken.pdf: the file is damaged")
}

func TestRefusals(t *testing.T) {
	wantRefusal(t, "a.docx", []byte("just text"), errDamaged)
	wantRefusal(t, "a.xls", []byte("\xd0\xcf\x11\xe0 old"), errDamaged)
	wantRefusal(t, "a.xlsx", compoundOf(map[string]string{"EncryptedPackage": "x"}), errEncrypted)
	wantRefusal(t, "a.rtf", []byte(`{\rtf1`+strings.Repeat(`\cell `, 100_001)), errTooLarge)
	wantRefusal(t, "a.bin", bytes.Repeat([]byte{1, 2, 3, 200}, 100), ErrUnsupported)
	wantRefusal(t, "a.txt", make([]byte, maxFileBytes+1), errTooLarge)
	wantRefusal(t, "a.csv", bytes.Repeat([]byte("\n"), maxLines+1), errTooLarge)
	wantRefusal(t, "a.html", []byte(strings.Repeat("<div>", 5000)), errDamaged)
	wantRefusal(t, "a.eml", []byte(strings.Repeat("Content-Type: multipart/mixed; boundary=a\n\n--a\n", 50)), errDamaged)
}

func TestAHeaderOfTwoRowsBecomesOne(t *testing.T) {
	wantText(t, mustRead(t, "a.html", []byte(`<table><tr><td colspan=3>Sales<tr><td rowspan=2>Site<td colspan=2>2026<tr><td>Plan<td>Actual<tr><td>Bonn<td>1<td>2</table>`)),
		"Sales\n\n| Site | 2026 Plan | 2026 Actual |\n| --- | --- | --- |\n| Bonn | 1 | 2 |")
}

func TestHTMLSaysWhatABrowserShows(t *testing.T) {
	for page, want := range map[string]string{
		`<input type=checkbox checked>Train <input type=radio>Plane, for<input value=Ann><input type=hidden value=key>`: "☒ Train ☐ Plane, for Ann",
		`<select><option>First<option selected>Second</select>`:                                                         "☐ First ☒ Second",
		`<body hidden><p hidden>Draft<p style="display: none">800<p>950`:                                                "950",
		`<details><summary>More</summary>Text</details>`:                                                                "More\n\nText",
		`<ol type=a start=2><li>one<li value=9>two</ol>`:                                                                "- b) one\n- i) two",
		`<ol><a name=a></a><li>one</ol>`:                                                                                "1. one",
		`<h2><a href=#a>A</a></h2>`:                                                                                     "## [A](#a)",
		`<p>&amp;lt;<pre>&amp;lt; &lt;</pre>`:                                                                           "&lt;\n\n```\n&lt; <\n```",
	} {
		wantText(t, mustRead(t, "a.html", []byte(page)), want)
	}
}

func TestMailWhoseHTMLIsOnlyAPictureKeepsItsText(t *testing.T) {
	wantText(t, mustRead(t, "a.eml", []byte("Bcc: c@example.com\nContent-Type: multipart/alternative; boundary=b\n\n"+
		"--b\nContent-Type: text/plain; format=flowed; delsp=yes\n\nThe of \nfer\n--b\nContent-Type: text/html\n\n<img src=cid:x>\n--b--\n")), "Bcc: c@example.com\n\nThe offer")
}
