package environment

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
)

func TestAVersionAmongSeveralIsAGuess(t *testing.T) {
	repository := t.TempDir()
	for _, file := range []string{"one/1/one-1.pom", "two/1/two-1.pom", "two/2/two-2.pom"} {
		file = filepath.Join(repository, "g", file)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for need, want := range map[artifact]bool{
		{Group: "g", Name: "one"}:                     false,
		{Group: "g", Name: "two", Version: "1"}:       false,
		{Group: "g", Name: "two", Version: "$wanted"}: true,
	} {
		s := &javaStore{View: &projects.View{}, repositories: []string{repository}, poms: map[string]*pom{}}
		s.resolve([]javaModule{{javaBuild: javaBuild{needs: []artifact{need}}}})
		if s.hasGuessed != want {
			t.Errorf("%+v: whether it is a guess: want %v", need, want)
		}
	}
}
