package e2e

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// These tests name their sandbox, whatever the rest of the suite runs in.
var sandboxes = []string{"namespaces", "landlock"}

func TestContainment(t *testing.T) {
	home := kit.Workspace(t, "-- notes --\n"+secret)
	t.Setenv("HOME", home)
	t.Setenv("API_TOKEN", secret)
	for _, backend := range sandboxes {
		t.Run(backend, func(t *testing.T) {
			r := fake.New(t, fake.Setup{Files: plainConfig + "-- a.fk --\ntext\n", Configure: func(c *lspfleet.Config) {
				on(backend)(c)
				c.Servers[0].Env = map[string]string{"GIVEN": "yes"}
				c.Servers[0].ReadPaths = []string{kit.Workspace(t, "-- lib --\nlibrary")}
			}})
			other := r.Beside("-- b.fk --\n" + secret)
			other.Do("write ~/private " + secret)

			// A socket's path must be short, and a test's folder is not.
			t.Chdir(r.Root())
			commands := []string{
				"write a.fk x", "write new.fk x", "chmod a.fk", "rename a.fk b.fk", "write " + r.Config.Servers[0].ReadPaths[0] + "/lib x",
				"read " + home + "/notes", "read " + other.Abs("b.fk"), "read " + r.Scratches("private")[0],
			}
			for _, address := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", "inside.sock"}, {"unix", home + "/s"}, {"unix", "@" + r.Tag}} {
				listener, err := net.Listen(address[0], address[1])
				kit.Check(t, err)
				defer func() { _ = listener.Close() }()
				commands = append(commands, "dial "+address[0]+" "+listener.Addr().String())
			}
			for _, command := range commands {
				if answer := r.Do(command); !strings.HasPrefix(answer, "refused") {
					t.Errorf("%s: %s", command, answer)
				}
			}
			environment := r.Do("env")
			lacks(t, environment, secret)
			kit.Contains(t, environment, "GIVEN=yes", "GOMEMLIMIT=3276MiB")
			kit.Equal(t, "the scratch", r.Do("write ~/tmp/f kept & read ~/tmp/f"), "ok kept")
			kit.Equal(t, "the workspace", r.Do("read a.fk"), "ok text")
			kit.Equal(t, "the read path", r.Do("read "+r.Config.Servers[0].ReadPaths[0]+"/lib"), "ok library")
		})
	}
}

func TestSecretsAreMasked(t *testing.T) {
	secrets := []string{".env", "deep/er/.env.local", "id_rsa", "tls/server.key", ".netrc", "web/.npmrc", ".git/config", "ignored/.ENV", "private/notes.fk", "policy.txt"}
	files := "-- .gitignore --\nignored/\n"
	for _, path := range secrets {
		files += "-- " + path + " --\n" + secret + "\n"
	}
	r := rig(t, fake.Setup{Files: files, Configure: on("namespaces"), Session: []lspfleet.SessionOption{lspfleet.WithProtectedPaths("private", "policy.txt")}})
	for _, session := range []*fake.Rig{r, r.With(r.Child())} {
		for _, path := range secrets {
			lacks(t, session.Do("read "+path), secret)
			fails(t, <-session.Go(t.Context(), diagnostics(path)), messages.CodeDenied)
		}
	}
}

func TestLandlockRefusesASecretUnlessTheGapIsAccepted(t *testing.T) {
	const files = "-- .env --\nKEY=" + secret + "\n"
	fails(t, rig(t, fake.Setup{Files: files, Configure: on("landlock")}).Try("id"), messages.CodeUnavailable, ".env", "readable-secrets")
	kit.Contains(t, fake.New(t, fake.Setup{Files: files, Configure: on("landlock", sandbox.GapReadableSecrets)}).Do("read .env"), secret)
}

func TestLaterSecretDiscards(t *testing.T) {
	t.Parallel()
	tell := map[string]func(r *fake.Rig, path string){
		"AfterWrite":      func(r *fake.Rig, path string) { reports(r.T, r.Report(path), messages.Skipped) },
		"Rescan":          func(r *fake.Rig, _ string) { kit.Check(r.T, r.Rescan(r.T.Context())) },
		"another session": func(r *fake.Rig, path string) { r.With(r.NewSession(r.Root())).Report(path) },
	}
	for _, backend := range sandboxes {
		for how, tell := range tell {
			t.Run(backend+"/"+how, func(t *testing.T) {
				r := rig(t, fake.Setup{Files: "-- .gitignore --\nbuild/\n", Configure: on(backend)})
				r.Do("id")
				r.Write("build/new/.env", secret)
				tell(r, "build/new/.env")
				kit.Equal(t, "the cause", r.Events.Nth(t, 1, messages.EventDiscarded).Cause, messages.CauseSecretChanged)
				if backend == "landlock" {
					fails(t, r.Try("id"), messages.CodeUnavailable, "readable-secrets")
				} else {
					lacks(t, r.Do("read build/new/.env"), secret)
				}
			})
		}
	}
}

func TestReplacedMaskIsNoticedBeforeTheNextCall(t *testing.T) {
	r := rig(t, fake.Setup{Files: plainConfig, Configure: on("namespaces"), Session: []lspfleet.SessionOption{lspfleet.WithProtectedPaths("later")}})
	r.Do("id")
	r.Write(".git/config.lock", "token = "+secret)
	kit.Check(t, os.Rename(r.Abs(".git/config.lock"), r.Abs(".git/config")))
	lacks(t, r.Do("read .git/config"), secret)
	kit.Equal(t, "the cause", r.Events.Nth(t, 1, messages.EventDiscarded).Cause, messages.CauseSecretChanged)

	r.Write("later/notes", secret)
	lacks(t, r.Do("read later/notes"), secret)
	// The folder is masked now, so writing in it reveals nothing.
	r.Write("later/more", secret)
	r.Report("later/more")
	lacks(t, r.Do("read later/more"), secret)
	kit.Equal(t, "the number of starts", r.Status().Starts, 3)
}

func TestCacheHasOnePathInEverySession(t *testing.T) {
	r := rig(t, fake.Setup{Configure: on("namespaces")})
	kit.Contains(t, r.Do("env"), "XDG_CACHE_HOME=/.scratch/.cache")
	kit.Equal(t, "the scratch by its alias", r.Do("write ~/f mine & read /.scratch/f"), "ok mine")
	kit.Contains(t, r.Beside("").Do("read /.scratch/f"), "no such file")
}

func TestContainmentOfCheckers(t *testing.T) {
	home := kit.Workspace(t, "-- notes --\n"+secret)
	t.Setenv("HOME", home)
	t.Setenv("API_TOKEN", secret)
	for backend, accepted := range map[string][]sandbox.Gap{"namespaces": nil, "landlock": {sandbox.GapSecretNames}} {
		t.Run(backend, func(t *testing.T) {
			library := kit.Workspace(t, "-- lib --\nlibrary")
			files := "-- a.fk --\n-- .env --\n" + secret + "\n-- private/notes --\n" + secret + "\n"
			r := fake.New(t, fake.Setup{
				Files: files, HasChecker: true, Session: []lspfleet.SessionOption{lspfleet.WithProtectedPaths("private")},
				Configure: func(c *lspfleet.Config) {
					on(backend, accepted...)(c)
					c.Servers, c.Checkers[0].ReadPaths = nil, []string{library}
				},
			})
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			kit.Check(t, err)
			defer func() { _ = listener.Close() }()
			try := func(command string) string {
				r.Edit("a.fk", "judge "+command+"\n")
				return review(t, r).String()
			}

			other := r.Beside("-- b.fk --\n" + secret)
			for _, command := range []string{"write " + library + "/lib x", "read " + home + "/notes", "read " + other.Abs("b.fk"),
				"dial tcp " + listener.Addr().String()} {
				kit.Contains(t, try(command), "refused")
			}
			for _, command := range []string{"env", "read .env", "read " + r.Abs(".env"), "read private/notes",
				"read " + r.Abs("private/notes")} {
				lacks(t, try(command), secret)
			}
			kit.Contains(t, try("read "+library+"/lib"), "ok library")
			// By the workspace's real path too, a write does not reach the disk.
			try("write " + r.Abs("made") + " x")
			_, err = os.Stat(r.Abs("made"))
			kit.Equal(t, "a file was made", err == nil, false)

			r.Write("later/.env", secret)
			lacks(t, try("read later/.env"), secret)
		})
	}
}
