package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/emicklei/proto"
)

// A typeName is a message of a Go package, or a scalar, which has no package.
type typeName struct{ pkg, name string }

type message struct {
	typeName
	fields []*field
}

type field struct {
	number int
	// Empty for a struct that JSON inlines.
	jsonName      string
	of            typeName
	repeated      bool
	isMap         bool
	shownWhenZero bool
}

// A source holds the packages read so far.
type source map[string]map[string]*message

func (s source) message(name typeName) (*message, error) {
	if s[name.pkg] == nil {
		messages, err := readPackage(name.pkg)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name.pkg, err)
		}
		s[name.pkg] = messages
	}
	if found := s[name.pkg][name.name]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%s has no message %s", name.pkg, name.name)
}

// readPackage takes numbers and types from generated.proto. Only the Go structs beside it say
// what JSON calls a field, and whether it shows a zero.
func readPackage(pkg string) (map[string]*message, error) {
	folder, err := download(pkg)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(folder, "generated.proto"))
	if err != nil {
		return nil, err
	}
	definition, err := proto.NewParser(strings.NewReader(string(text))).Parse()
	if err != nil {
		return nil, err
	}
	structs, err := readStructs(folder)
	if err != nil {
		return nil, err
	}
	messages := map[string]*message{}
	proto.Walk(definition, proto.WithMessage(func(declared *proto.Message) {
		read := &message{typeName: typeName{pkg, declared.Name}}
		for _, element := range declared.Elements {
			switch it := element.(type) {
			case *proto.NormalField:
				read.fields = append(read.fields, newField(pkg, it.Field, structs[read.name], it.Repeated, false))
			case *proto.MapField:
				read.fields = append(read.fields, newField(pkg, it.Field, structs[read.name], false, true))
			}
		}
		slices.SortFunc(read.fields, func(a, b *field) int { return a.number - b.number })
		messages[read.name] = read
	}))
	return messages, nil
}

func newField(pkg string, declared *proto.Field, members []*ast.Field, repeated, isMap bool) *field {
	made := &field{number: declared.Sequence, of: resolve(pkg, declared.Type), repeated: repeated, isMap: isMap}
	for _, member := range members {
		if member.Tag == nil {
			continue
		}
		tag := reflect.StructTag(strings.Trim(member.Tag.Value, "`"))
		if wire := strings.Split(tag.Get("protobuf"), ","); len(wire) < 2 || wire[1] != fmt.Sprint(made.number) {
			continue
		}
		options := strings.Split(tag.Get("json"), ",")
		_, isPointer := member.Type.(*ast.StarExpr)
		made.jsonName = options[0]
		made.shownWhenZero = isPointer || !(slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero"))
	}
	return made
}

// resolve reads `string`, `PodSpec` or `.k8s.io.api.core.v1.PodSpec`.
func resolve(pkg, name string) typeName {
	if rest, ok := strings.CutPrefix(name, ".k8s.io."); ok {
		parts := strings.Split(rest, ".")
		return typeName{"k8s.io/" + strings.Join(parts[:len(parts)-1], "/"), parts[len(parts)-1]}
	}
	if ast.IsExported(name) {
		return typeName{pkg, name}
	}
	return typeName{name: name}
}

func readStructs(folder string) (map[string][]*ast.Field, error) {
	paths, err := filepath.Glob(filepath.Join(folder, "types*.go"))
	if err != nil {
		return nil, err
	}
	structs := map[string][]*ast.Field{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				if body, ok := spec.Type.(*ast.StructType); ok {
					structs[spec.Name.Name] = body.Fields.List
				}
			}
		}
	}
	return structs, nil
}

// download gives the folder of a package in Go's module cache.
func download(pkg string) (string, error) {
	module, below, _ := strings.Cut(strings.TrimPrefix(pkg, "k8s.io/"), "/")
	command := exec.Command("go", "mod", "download", "-json", "k8s.io/"+module+"@"+version)
	// Outside this module, whose go.sum would gain lines that `go mod tidy` removes.
	command.Dir = os.TempDir()
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go mod download: %w: %s", err, output)
	}
	var answer struct{ Dir string }
	if err := json.Unmarshal(output, &answer); err != nil {
		return "", err
	}
	return filepath.Join(answer.Dir, below), nil
}
