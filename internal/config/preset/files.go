package preset

import (
	"embed"
	"fmt"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/config"
)

//go:embed servers/*.toml
var files embed.FS

// A file is parsed when it is first needed, since the command starts anew for
// each hook, and most configurations name one or two presets.
type file struct {
	name   string
	server func() config.Server
}

var index = sync.OnceValue(func() (list []file) {
	entries, _ := files.ReadDir("servers") // it is embedded
	for _, e := range entries {
		_, name, _ := strings.Cut(strings.TrimSuffix(e.Name(), ".toml"), "-")
		list = append(list, file{name, sync.OnceValue(func() config.Server { return parse(e.Name()) })})
	}
	return list
})

func parse(name string) config.Server {
	data, _ := files.ReadFile("servers/" + name) // it has just been listed
	cfg, err := config.Parse(data)
	if err != nil || len(cfg.Servers) != 1 {
		panic(fmt.Sprintf("the preset %s is not a configuration with one server: %v", name, err))
	}
	return cfg.Servers[0]
}
