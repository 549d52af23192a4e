package grid

import (
	"strings"
	"testing"
)

func records(text string, o Options) (Records, error) {
	sheet, err := ReadCSV(text, "")
	if err != nil {
		return Records{}, err
	}
	return sheet.Records(o)
}

func wantRecords(t *testing.T, text string, o Options, want string) Records {
	t.Helper()
	got, err := records(text, o)
	if want = strings.ReplaceAll(want, "'", `"`); err != nil || string(got.JSON) != want {
		t.Errorf("%q:\n got %s, %v\nwant %s", text, got.JSON, err, want)
	}
	return got
}

func TestOneTableAsPeopleSaveIt(t *testing.T) {
	const header, body = "name;note;sum\n", "Müller;a, b;12,5\nMeyer;;7,25\n"
	for _, text := range []string{
		"name,note,sum\nMüller,\"a, b\",\"12,5\"\nMeyer,,\"7,25\"",
		"name, note, sum\nMüller, \"a, b\", 12.5\nMeyer, , 7.25",
		"name\tnote\tsum\nMüller\ta, b\t12,5\nMeyer\t\t7,25\n",
		"sep=|\nname|note|sum\nMüller|a, b|12,5\nMeyer||7,25\n",
		"name ; note ; sum;\n;;;\n Müller; \"a, b\";12,5;\n  \nMeyer;;7,25;\n;;;\n",
		header + "Müller;a, b;12,5;\nMeyer;;7,25;\n",
		"```csv\n" + header + body + "```\n",
		"Open items, March;;\n;;\n" + header + body,
		"Open items, March\n" + header + body,
		"Exported;2026-03-01\nBy;Ann\n\n" + header + body,
		"By;Ann\n" + header + body,
		"Export;02.03.2026;Ann\n" + header + body,
		"Export;Ann;Sales\n\n" + header + body,
		"Who;;How much\n" + header + body,
		header + ";;EUR\n" + body,
		header + body + "Summe;;19,75\n",
		header + body + "\nPrinted on Monday\nBy:;Ann\n",
		header + "Müller;a, b;12,5\n\nPage 2\n" + header + "Meyer;;7,25\n",
	} {
		wantRecords(t, text, Options{}, `[{'name':'Müller','note':'a, b','sum':12.5},{'name':'Meyer','note':null,'sum':7.25}]`)
	}
}

func TestRecords(t *testing.T) {
	for text, want := range map[string]string{
		"a;b":                                   `[]`,
		"a;b\n\"Extra\" Dübel;3,90\n24\";1,5":   `[{'a':'\'Extra\' Dübel','b':3.90},{'a':'24\'','b':1.5}]`,
		"Betrag\n3,90\n1.234":                   `[{'Betrag':3.90},{'Betrag':1234}]`,
		"a,b\n1,2\n3,4":                         `[{'a':1,'b':2},{'a':3,'b':4}]`,
		"id,tags\n1,a;b\n2,c;d":                 `[{'id':1,'tags':'a;b'},{'id':2,'tags':'c;d'}]`,
		"Name, Vorname;Ort\nAlt, Eva;Bonn":      `[{'Name, Vorname':'Alt, Eva','Ort':'Bonn'}]`,
		"Name\nAnn\nAlt, Eva\nBo":               `[{'Name':'Ann'},{'Name':'Alt, Eva'},{'Name':'Bo'}]`,
		"PLZ;Nr;Tel\n01067;A1;+4930\n53111;2;3": `[{'PLZ':'01067','Nr':'A1','Tel':'+4930'},{'PLZ':'53111','Nr':'2','Tel':'3'}]`,
		"a;b;c\n1.234;19 %;-1.234,50 €":         `[{'a':1234,'b':0.19,'c':-1234.50}]`,
		"a;b\n5 €;=\"007\"\n5 $;x":              `[{'a':'5 €','b':'007'},{'a':'5 $','b':'x'}]`,
		"a;b\n01/02/2026;2.3.2026 14:30\n31/01/2026;offen": `[{'a':'2026-02-01','b':'2026-03-02 14:30'},` +
			`{'a':'2026-01-31','b':'offen'}]`,
		"a;;a\nx;1;z":                     `[{'a':'x','B':1,'a (2)':'z'}]`,
		"Ort;2025;2026\nBonn;1;2":         `[{'Ort':'Bonn','2025':1,'2026':2}]`,
		"Kunde;0-30;19 %\nAlt;1;2":        `[{'Kunde':'Alt','0-30':1,'19 %':2}]`,
		"Firma;Betrag\nAral;5\nTotal;7":   `[{'Firma':'Aral','Betrag':5},{'Firma':'Total','Betrag':7}]`,
		"Name;;Q1;Q2\nAnn;;1;2\nBo;;3;4":  `[{'Name':'Ann','Q1':1,'Q2':2},{'Name':'Bo','Q1':3,'Q2':4}]`,
		"Art;Preis\nA;auf Anfrage\nB;3,5": `[{'Art':'A','Preis':'auf Anfrage'},{'Art':'B','Preis':3.5}]`,
		"Art;Preis\nA;1,5\n\nSchrank;entfällt\nB;3": `[{'Art':'A','Preis':1.5},{'Art':'Schrank','Preis':'entfällt'},` +
			`{'Art':'B','Preis':3}]`,
	} {
		wantRecords(t, text, Options{}, want)
	}
}

func TestExportsOfDATEVAndBanks(t *testing.T) {
	got := wantRecords(t, `"EXTF";700;21;"Buchungsstapel";13;20260302140440439;;"RE";"";"";29098;55003;20260101;4
Umsatz;Soll/Haben-Kennzeichen;Kurs;Konto;Belegdatum;Buchungstext;Skonto
1190,00;"S";;10001;0203;"Miete; März";
23,80;"H";;70002;1503;"Dübel ""Extra""";
`, Options{}, `[{'Umsatz':1190.00,'Soll/Haben-Kennzeichen':'S','Kurs':null,'Konto':10001,'Belegdatum':'0203',`+
		`'Buchungstext':'Miete; März','Skonto':null},{'Umsatz':23.80,'Soll/Haben-Kennzeichen':'H','Kurs':null,'Konto':70002,`+
		`'Belegdatum':'1503','Buchungstext':'Dübel \'Extra\'','Skonto':null}]`)
	if len(got.Others) != 1 || got.Others[0].Cell(0) != "EXTF" {
		t.Errorf("the other rows are %v", got.Others)
	}
	const table = "Buchung;Empfänger;Betrag;Währung\n02.03.26;Total;-1.234,50;EUR\n03.03.26;Alt, Eva;+20,00;EUR\n"
	for _, text := range []string{
		"Umsatzanzeige;Datei erstellt am: 04.03.2026\n\nIBAN;DE89 3704 0044 0532 0130 00\nKunde;Muster GmbH\n" +
			"Zeitraum;01.03.2026 - 04.03.2026\nSaldo;5.000,00;EUR\n\nIn der Datei stehen alle Umsätze, die gebucht sind.\n\n" + table,
		"\"Konto:\";\"DE89370400440532013000\";\n\n\"Von:\";\"01.03.2026\";\n\"Kontostand:\";\"5.000,00 EUR\";\n\n" + table,
		"Umsätze Konto;;;Kundennummer: 123\n01.03.2026 - 04.03.2026\nLetzter Kontostand;;5.000,00;EUR\n" +
			"Vorgemerkte Umsätze fehlen.\n" + table + "Kontostand;04.03.2026;3.785,50;EUR\n",
		table + "\n01.03.2026;Anfangssaldo;5.000,00\n04.03.2026;Endsaldo;3.785,50\n",
		table + "\n\"Alter Kontostand\";\"5.000,00 EUR\"\n* noch nicht gebucht\n",
	} {
		wantRecords(t, text, Options{}, `[{'Buchung':'2026-03-02','Empfänger':'Total','Betrag':-1234.50,'Währung':'EUR'},`+
			`{'Buchung':'2026-03-03','Empfänger':'Alt, Eva','Betrag':20.00,'Währung':'EUR'}]`)
	}
}

func TestWhatIsNotClearIsNamedAndCanBeSettled(t *testing.T) {
	for _, c := range []struct {
		text, cause string
		options     Options
		want        string
	}{
		{"a;b\nx;1.234", `row 2, column "b": 1.234 could be 1234 or 1.234`, Options{Decimal: ","}, `[{'a':'x','b':1234}]`},
		{"a;b\n1.1;1.234", "could be 1234", Options{Text: []string{"a", "b"}}, `[{'a':'1.1','b':'1.234'}]`},
		{"a\n01/02/2026", "could be 2026-02-01 or 2026-01-02", Options{Dates: MonthFirst}, `[{'a':'2026-01-02'}]`},
		{"x;1\ny;2", "no header", Options{NoHeader: true}, `[{'A':'x','B':1},{'A':'y','B':2}]`},
		{"R-7;Bonn\nR-8;Ulm", "no header", Options{NoHeader: true, Range: "B2"}, `[{'B':'Ulm'}]`},
		{"a;;c\nx;y;z", "row 2 (x, y, z) could be data or the header", Options{Range: "A1"}, `[{'a':'x','B':'y','c':'z'}]`},
		{"\n", "it is empty", Options{}, ""},
		{"x;1\ny;Frei\nz;3", "no header", Options{}, ""},
		{"a;b\nx;1\ny;2\n\nName;Tage\nAnn;3", "row 5 (Name, Tage) could be data or", Options{Range: "A5"}, `[{'Name':'Ann','Tage':3}]`},
		{"Export;Sales\nName;Tage\nAnn;3", "row 2 (Name, Tage) could be data or", Options{Range: "2"}, `[{'Name':'Ann','Tage':3}]`},
		{"a;b;;c;d\nx;1;;y;2\nz;3", "2 tables; name the cells with table.range, such as A1:B3 or D1:E2", Options{Range: "D1:E"}, `[{'c':'y','d':2}]`},
		{"a;b;;c;d\nw;x;;y;z", "the empty column C", Options{Range: "A1:B2"}, `[{'a':'w','b':'x'}]`},
		{"a,b\nx,3,90", "line 2 has 3 values, but the header on line 1 has 2", Options{}, ""},
		{"a,b,c\nx,3,90,\ny,4,", "line 2 has 4 values", Options{}, ""},
		{"a,b;c\nd,e;f", `separated by ";" or by ","`, Options{}, ""},
		{"Name\nAlt, Eva\nBey, Udo", "the commas could separate columns or belong to the values", Options{}, ""},
		{"a,b\n\"open,2\nnext,3", "line 2: a quoted value is not closed", Options{}, ""},
		{"a;b\n\"x;y\" z;2", `line 2: a quoted value is not closed, or has a single "`, Options{}, ""},
	} {
		if got, err := records(c.text, Options{}); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q: got %s, %v", c.text, got.JSON, err)
		}
		if c.want != "" {
			wantRecords(t, c.text, c.options, c.want)
		}
	}
}

func TestOptionsAreChecked(t *testing.T) {
	const text = "Nr;Preis\n007;1,5\n008;offen"
	wantRecords(t, text, Options{Numbers: []string{"Nr"}, LastLine: 2}, `[{'Nr':7,'Preis':1.5}]`)
	for cause, o := range map[string]Options{
		`"offen" is not a number`: {Numbers: []string{"Preis"}},
		`"1,5" is not a number`:   {Decimal: "."},
		`did you mean "Preis"`:    {Text: []string{"Pries"}},
		"has no values":           {Range: "F1:G9"},
		"too large":               {MaxBytes: 10},
	} {
		if _, err := records(text, o); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v: got %v", o, err)
		}
	}
}

func wantRefusal(t *testing.T, text, cause string) {
	t.Helper()
	got, err := records(text, Options{})
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("%q:\n got %s, %v\nwant an error with %q", text, got.JSON, err, cause)
	}
}

func TestARowThatLacksAValueDoesNotMoveLeft(t *testing.T) {
	const table = "Tag;Art;Zweck;Betrag;Währung\n09.12.2025;Lastschrift;Strom;-13,98;EUR\n"
	wantRefusal(t, table+"28.11.2025;Rente;2.647,74;EUR\n27.11.2025;Karte;Aldi;-5,00;EUR", "line 3 has 4 values")
	wantRecords(t, "Art;Preis;Notiz\nA;1,5;neu\nB;2,5", Options{},
		`[{'Art':'A','Preis':1.5,'Notiz':'neu'},{'Art':'B','Preis':2.5,'Notiz':null}]`)
}

func TestARecordOfWordsIsNoHeader(t *testing.T) {
	wantRefusal(t, "Anna;Köln;Vertrieb\nBernd;Bonn;Einkauf\nClara;Köln;Lager", "row 1 looks like data")
	wantRefusal(t, "Anna;anna@example.com\nBernd;bernd@example.com", "row 1 looks like data")
	wantRecords(t, "Name;Ort\nAnn;Ulm\nName;Ort\nBo;Ulm", Options{}, `[{'Name':'Ann','Ort':'Ulm'},{'Name':'Bo','Ort':'Ulm'}]`)
}

func TestTheCodesOfDATEVStayAsWritten(t *testing.T) {
	wantRecords(t, "\"EXTF\";700;21\nUmsatz;Konto;Belegdatum;Belegfeld 1\n3,90;1200;1501;\"1.002\"", Options{},
		`[{'Umsatz':3.90,'Konto':1200,'Belegdatum':'1501','Belegfeld 1':'1.002'}]`)
}

func TestADateThatLostItsFormatIsNamed(t *testing.T) {
	wantRefusal(t, "Betrag;Tag\n1,5;02.03.2026\n2,5;46084\n3,5;04.03.2026", `row 3, column "Tag": 46084 stands among dates`)
	sheet := Sheet{Rows: []Row{
		{Line: 1, Cells: []string{"Tag"}},
		{Line: 2, Cells: []string{"2026-03-02"}, Stored: []Stored{{JSON: "46083", IsText: true}}},
		{Line: 3, Cells: []string{"46084"}, Stored: []Stored{{JSON: "46084"}}},
	}}
	if got, err := sheet.Records(Options{}); err == nil || !strings.Contains(err.Error(), "46084 stands among dates") {
		t.Errorf("got %s, %v", got.JSON, err)
	}
}

func TestASheetOfNothingButTextIsReadLikeCSV(t *testing.T) {
	for want, stored := range map[string][]Stored{
		`[{"Menge":12,"Preis":1.5}]`:   nil,
		`[{"Menge":"12","Preis":1.5}]`: {{}, {JSON: "1.5"}},
	} {
		sheet := Sheet{Rows: []Row{
			{Line: 1, Cells: []string{"Menge", "Preis"}}, {Line: 2, Cells: []string{"12", "1.5"}, Stored: stored},
		}}
		if got, err := sheet.Records(Options{}); err != nil || string(got.JSON) != want {
			t.Errorf("got %s, %v; want %s", got.JSON, err, want)
		}
	}
}
