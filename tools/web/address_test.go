package web

import (
	"net/netip"
	"slices"
	"testing"
)

// These tests only compare text; none of them opens a connection.

func TestCheckPublic(t *testing.T) {
	for address, public := range map[string]bool{
		"93.184.215.14:443": true, "[2606:2800:21f::1]:80": true, "93.184.215.14:25": false,
		"127.0.0.1:80": false, "0.0.0.0:80": false, "10.1.2.3:80": false, "172.16.0.1:80": false, "192.168.1.1:443": false,
		"169.254.1.1:80": false, "100.64.0.1:80": false, "224.0.0.1:80": false,
		"[::1]:80": false, "[fe80::1]:80": false, "[fd12::1]:80": false, "[::ffff:10.0.0.1]:80": false, "[2002:a00:1::]:80": false, "[64:ff9b::a00:1]:80": false,
	} {
		if got := checkPublic(netip.MustParseAddrPort(address)) == nil; got != public {
			t.Errorf("%s: public is %t", address, got)
		}
	}
}

func TestAllowedHosts(t *testing.T) {
	allowed, err := parseHosts([]string{"Wiki.example", "*.docs.example", "app.example:8081", "[::1]:90"})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"https://WIKI.example/a": true, "http://wiki.example": true, "http://wiki.example:81": false, "http://wiki.example.other.example": false,
		"https://a.b.docs.example": true, "https://otherdocs.example": false, "http://app.example:8081": true, "http://app.example": false, "http://[::1]:90": true,
	} {
		if u, _ := parseURL(text); allowed.hasURL(u) != want {
			t.Errorf("%s: allowed is %t", text, !want)
		}
	}
	for _, entry := range []string{"", "*", "https://wiki.example", "wiki.example/docs", "a*.example"} {
		if _, err := parseHosts([]string{entry}); err == nil {
			t.Errorf("%q was accepted as a host", entry)
		}
	}
	for _, text := range []string{"wiki.example", "ftp://wiki.example", "https://wiki.example@other.example", "http:///a"} {
		if _, err := parseURL(text); err == nil {
			t.Errorf("%q was accepted as a URL", text)
		}
	}
}

func TestMentions(t *testing.T) {
	for _, c := range []struct {
		text, url string
		want      bool
	}{
		{"See Shop.example.", "https://www.shop.example/", true},
		{"(see https://shop.example/a/?q=1), please", "https://shop.example/a/?q=1", true},
		{"[https://a.example](HTTPS://B.example/x)", "https://b.example/x#top", true},
		{"https://shop.example/a", "https://shop.example/%61", false},
		{"https://shop.example/a", "https://shop.example/a/", false},
		{"https://shop.example/a", "https://shop.example/a?", false},
		{"https://shop.example/a", "http://shop.example/a", false},
		{"https://shop.example/a", "https://www.shop.example/a", false},
		{"https://shop.example/a", "https://shop.example:443/a", false},
		{"[x](https://shop.example/a_(b)).[y](z)", "https://shop.example/a_(b)", true},
		{"„https://shop.example/größe#top“", "https://shop.example/gr%C3%B6%C3%9Fe", true},
		{"https://shop.example/a", "https://shop.example/a?q=1", false},
		{"https://shop.example/abc", "https://shop.example/a", false},
		{"https://shop.example/a", "https://shop.example/A", false},
		{"https://myshop.example", "https://shop.example", false},
		{"https://shop.example", "https://data.shop.example", false},
		{"https://shop.example.org", "https://shop.example", false},
		{"write to ann@shop.example", "https://shop.example", false},
	} {
		u, _ := parseURL(c.url)
		found := slices.Collect(mentions(c.text))
		if got := slices.Contains(found, onWire(u)) || slices.Contains(found, asSpoken(u)); got != c.want {
			t.Errorf("%q mentions %s: %t", c.text, c.url, !c.want)
		}
	}
}
