package model_test

import (
	"fmt"
	"log"

	"github.com/werk/werk/model"
	"github.com/werk/werk/model/openai"
)

func ExampleConfig() {
	qwen, err := openai.Open("qwen3", model.Config{BaseURL: "http://127.0.0.1:11434", Context: 32768})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(qwen.Info().Local)
	// Output: true
}
