package werk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/werk/werk/internal/rawjson"
)

const (
	// maxWrongAnswers is the number of typed answers that may break their schema before the run ends.
	maxWrongAnswers = 3
	maxSchemaBytes  = 64 << 10
)

// RunTyped runs an agent on one message, and returns its answer as a T. The answer's
// schema is inferred from T as [NewTool] infers one, and a wrong answer goes back to
// the model for correction. A run that ends in any other way than Completed is an error.
func RunTyped[T any](ctx context.Context, agent *Agent, message string) (T, Summary, error) {
	var answer T
	schema, err := inferSchema(reflect.TypeFor[T]())
	if err != nil {
		return answer, Summary{}, fmt.Errorf("%w: the answer's type: %w", ErrConfig, err)
	}
	typed := *agent
	typed.OutputSchema = schema
	summary, err := typed.Run(ctx, message)
	if err != nil {
		return answer, summary, err
	}
	if summary.Status != Completed {
		return answer, summary, fmt.Errorf("the run has the status %s, and no answer. %s", summary.Status, summary.Text)
	}
	err = rawjson.Decode(summary.Output, &answer)
	return answer, summary, err
}

// checkOutputSchema accepts no schema, or one that an answer can be checked against.
func checkOutputSchema(schema json.RawMessage) error {
	if schema == nil {
		return nil
	}
	if len(schema) > maxSchemaBytes {
		return fmt.Errorf("output_schema: it is larger than %d KiB", maxSchemaBytes>>10)
	}
	compiled, err := compile(schema)
	if err != nil {
		return fmt.Errorf("output_schema: %w", err)
	}
	if _, isObject := compiled.document.(map[string]any); !isObject {
		return errors.New(`output_schema: it must be a JSON Schema, such as {"type": "object", "properties": {…}}`)
	}
	return nil
}

// expect records the schema of a run's answer: the one that was asked for, or else its agent's.
func (s *Start) expect(schema json.RawMessage, agent *Agent) (err error) {
	if s.Kind != ModelRun {
		if schema != nil {
			return fmt.Errorf("%w output_schema: only a model's answer takes one", ErrInvalid)
		}
		return nil
	}
	if err := checkOutputSchema(schema); err != nil {
		return fmt.Errorf("%w %w", ErrInvalid, err)
	}
	if schema == nil {
		schema = agent.OutputSchema
	}
	if schema != nil {
		s.OutputSchema, err = compact(schema)
	}
	return err
}

func answerInstructions(schema json.RawMessage) string {
	return "\n\n[Your final answer to this message must be only a JSON value, with no other text. " +
		"Give the data, not the schema. It must fit this JSON Schema: " + string(schema) + "]"
}

// readAnswer returns the value in a typed answer, or what is wrong with it.
func readAnswer(schema json.RawMessage, text string) (value json.RawMessage, mistakes []string) {
	value, err := compact([]byte(jsonIn(text)))
	if err != nil {
		return nil, []string{"/: it is not one JSON value"}
	}
	value, err = readValid(schema, value)
	if wrong, ok := errors.AsType[*ValidationError](err); ok {
		return nil, wrong.Mistakes[:min(len(wrong.Mistakes), maxMistakes)]
	}
	if err != nil {
		return nil, []string{err.Error()}
	}
	return value, nil
}

// jsonIn takes an answer out of the one code fence, or the sentence, that models put around it.
func jsonIn(answer string) string {
	if json.Valid([]byte(answer)) {
		return answer
	}
	if parts := strings.Split(answer, "```"); len(parts) == 3 {
		return strings.TrimPrefix(parts[1], "json")
	}
	first, last := strings.IndexAny(answer, "{["), strings.LastIndexAny(answer, "}]")
	if first < 0 || last < first {
		return answer
	}
	inner := answer[first : last+1]
	if citation().FindString(inner) == inner { // "See [1]." holds no list
		return answer
	}
	return inner
}

func correction(mistakes []string) string {
	return "Your answer does not fit the schema. Correct these, and answer again with only the JSON value:\n- " +
		strings.Join(mistakes, "\n- ")
}

// answer ends the run with its last reply.
func (s stepper) answer(text string) error {
	end := End{Status: Completed}
	if schema := s.start.OutputSchema; schema != nil {
		end.Output, _ = readAnswer(schema, text) // accept has found no mistake in it
		text = string(end.Output)
	}
	return s.end(end, text)
}
