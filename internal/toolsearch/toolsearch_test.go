package toolsearch

import "testing"

func TestSearch(t *testing.T) {
	docs := []Doc{
		{Name: "list_issues", Description: "Lists the issues of a repository."},
		{Name: "list_issue_types", Description: "Lists issue types. Use list_issues for the issues themselves."},
		{Name: "getHTTPStatus", Description: "Checks a site."},
		{Name: "urlaub", Description: "Stellt einen Urlaubsantrag für Beschäftigte."},
		{Name: "ship", Description: "Sends goods.", Schema: []byte(`{"properties":{"trackingCode":{"enum":["parcel"]}}}`)},
	}
	index := New(docs)
	for query, want := range map[string]string{
		"list_issues":                   "list_issues",
		"please load list_issue_types.": "list_issue_types",
		"what is the http status?":      "getHTTPStatus",
		"Anträge der Beschaeftigten":    "urlaub",
		"track a parcel":                "ship",
		"repositry":                     "list_issues",
	} {
		if got := index.Search(query, nil, 2); len(got) == 0 || len(got) > 2 || docs[got[0]].Name != want {
			t.Errorf("Search(%q) = %v, want %s first", query, got, want)
		}
	}
	if got := index.Search("zebra", nil, 5); len(got) != 0 {
		t.Errorf("an unrelated query found %v", got)
	}
	if got := New(nil).Search("issues", nil, 5); len(got) != 0 {
		t.Errorf("an empty index found %v", got)
	}
}

func TestMeaningIsBlendedIn(t *testing.T) {
	index := New([]Doc{
		{Name: "list_invoices", Description: "Lists invoices."},
		{Name: "list_orders", Description: "Lists orders."},
		{Name: "book_leave", Description: "Books leave."},
	})
	for _, c := range []struct {
		query    string
		likeness []float32
		want     int
	}{
		{"holiday", []float32{0.81, 0.8, 0.83}, 2},
		{"orders", []float32{0.5, 0.45, -0.1}, 1}, // the words settle a near tie
		{"orders", []float32{0.3, 0.3, 0.3}, 1},
		{"load list_orders", []float32{0.9, 0, 0.2}, 1},
	} {
		if got := index.Search(c.query, c.likeness, 1); len(got) != 1 || got[0] != c.want {
			t.Errorf("Search(%q, %v) = %v, want %d", c.query, c.likeness, got, c.want)
		}
	}
}
