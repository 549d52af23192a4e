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
		if got := index.Search(query, 2); len(got) == 0 || len(got) > 2 || docs[got[0]].Name != want {
			t.Errorf("Search(%q) = %v, want %s first", query, got, want)
		}
	}
	if got := index.Search("zebra", 5); len(got) != 0 {
		t.Errorf("an unrelated query found %v", got)
	}
	if got := New(nil).Search("issues", 5); len(got) != 0 {
		t.Errorf("an empty index found %v", got)
	}
}
