package rowtable

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestTables(t *testing.T) {
	for value, want := range map[string]string{
		`{"page":1,"rows":[{"number":"R-1","note":"","total":12.50},{"number":"R-2","note":"a|b","total":null}]}`: "{\"page\":1}\nrows (2):\nnumber|note|total\nR-1|\"\"|12.50\nR-2|\"a|b\"|null",
		`[{"code":"007","id":9007199254740993},{"code":"7","tags":["x"]},{"code":"null"}]`:                        "A list (3):\ncode|id|tags\n007|9007199254740993|\n\"7\"||[\"x\"]\n\"null\"||",

		`{"rows":[{"number":"R-1"}]}`: "",
		`{"rows":[]}`:                 "",
		`[1,2,3]`:                     "",
		`[{"a":1},null,{"a":2}]`:      "",
		`"text"`:                      "",
	} {
		table, ok := Of(json.RawMessage(value))
		if ok != (want != "") || ok && table.Text != want {
			t.Errorf("%s gave %v:\n%s", value, ok, table.Text)
		}
	}
}

func TestEveryCellCanBeReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", " ", "|", "\n", `"`, `\`, "null", "1", "e5", "true", "ä", "[", "]", "\u2028", "\t", "-"}
	for range 2000 {
		text := pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
		quoted, _ := json.Marshal(text)
		row := fmt.Sprintf(`{"a long name":%s,"another name":null,"the last name":%[1]s}`, quoted)
		value := `{"page":1,"rows":[` + row + `,` + row + `,{"another name":[` + string(quoted) + `]}]}`
		table, _ := Of(json.RawMessage(value))
		var want, got any
		_ = json.Unmarshal([]byte(value), &want)
		_ = json.Unmarshal([]byte(Parse(table.Text)), &got)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%q gave\n%s", text, table.Text)
		}
	}
}
