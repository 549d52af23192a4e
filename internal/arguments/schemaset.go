package arguments

import (
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A schemaSet has the schemas that may apply to one value.
type schemaSet []*jsonschema.Schema

// add takes a keyword's value, which need not be a schema.
func (s schemaSet) add(keyword any) schemaSet {
	schema, _ := keyword.(*jsonschema.Schema)
	if schema == nil || slices.Contains(s, schema) {
		return s
	}
	return append(s, schema)
}

// withBranches adds the schemas that these refer to or combine.
func (s schemaSet) withBranches() schemaSet {
	s = slices.Clip(s)
	for i := 0; i < len(s); i++ {
		schema := s[i]
		s = s.add(schema.Ref).add(schema.Then).add(schema.Else)
		for _, branch := range slices.Concat(schema.AllOf, schema.AnyOf, schema.OneOf) {
			s = s.add(branch)
		}
	}
	return s
}

func (s schemaSet) property(name string) (found schemaSet) {
	for _, schema := range s {
		if declared := schema.Properties[name]; declared != nil {
			found = found.add(declared)
		} else {
			found = found.add(schema.AdditionalProperties)
		}
		for pattern, matched := range schema.PatternProperties {
			if pattern.MatchString(name) {
				found = found.add(matched)
			}
		}
	}
	return found
}

func (s schemaSet) item(index int) (found schemaSet) {
	for _, schema := range s {
		if index < len(schema.PrefixItems) {
			found = found.add(schema.PrefixItems[index])
		} else {
			found = found.add(schema.Items2020).add(schema.Items)
		}
	}
	return found
}

func (s schemaSet) allowsInteger() bool {
	return slices.ContainsFunc(s, func(schema *jsonschema.Schema) bool {
		return schema.Types != nil && slices.Contains(schema.Types.ToStrings(), "integer")
	})
}

func (s schemaSet) format() string {
	for _, schema := range s {
		if schema.Format != nil {
			return schema.Format.Name
		}
	}
	return ""
}

// otherSpelling returns the declared property from which an undeclared name differs only in letter case.
func (s schemaSet) otherSpelling(name string) string {
	if slices.ContainsFunc(s, func(schema *jsonschema.Schema) bool { return schema.Properties[name] != nil }) {
		return ""
	}
	found := ""
	for _, schema := range s {
		for declared := range schema.Properties {
			if strings.EqualFold(declared, name) {
				found = max(found, declared)
			}
		}
	}
	return found
}
