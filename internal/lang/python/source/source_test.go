package source

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestReach(t *testing.T) { importstest.Reach(t, Rules) }

func TestContained(t *testing.T) { importstest.Contained(t, imports.LanguageOf(Rules), edits) }

func TestEveryFragmentIsRead(t *testing.T) { importstest.Fragments(t, Rules, edits) }

func FuzzSource(f *testing.F) { importstest.Fuzz(f, Rules, edits) }

var edits = []importstest.Edits{
	{File: "a.py", Contained: []string{
		"def f() -> int:\n    return «1|2»\n",
		"@cache\nasync def f(\n  a,\n) -> int:\n\tif a:\n\t\treturn «1|2»\n",
		"def f() -> int: return «1|2»",
		"def e(): pass\ndef f() -> str:\n  return «|r»'''\ndef g(): pass\n'''\ndef h(): pass",
		"'''«a|b»'''\nx = 1 # «a|b»\nclass A:\n  r'«a|b»'\n  y = 1«|  # type: ignore»",
		"class A:\n  def f(self) -> None:\n    self.a.b = self.c[0] = g(k=self.d, n=«1|2»)\n    x = self.e == 1",
		"class A:\n  n: int\n  def f(self) -> None:\n    self.n = «1|2»",
		"class A:\n  def __init__(self):\n    self.n: int = «1|2»\n  def f(self) -> None:\n    self.n += «1|2»",
		"def f() -> Iterator[int]:\n  yield «1|2»",
	}, Spreading: []string{
		"def f():\n    return «1|'1'»\n",
		"class A:\n  def f(self) -> None:\n    v = «1|'1'»\n    self.n = v",
		"class A:\n  def f(me) -> None:\n    a, (me.n, b) = «x|y»",
		"class A:\n  def f(self) -> None:\n    for self.n in «x|y»: pass",
		"class A:\n  def f(self) -> None:\n    with «x|y» as self.n: pass",
		"class A:\n  def f(self) -> None:\n    if x: A.n = «1|'1'»",
		"class A:\n  def f(self) -> None:\n    self.n: «int|str» = x",
		"class A:\n  def f(self) -> None:\n    self.n: Final = «1|2»",
		"class A:\n  def f(self) -> None:\n    self.n = x  # type: «int|str»",
		"def f() -> None:\n  global x\n  x = «1|'1'»",
		"async def f() -> A:\n  x()«|\n  yield»",
		"class P(Protocol):\n  def f(self) -> int:\n    «...|return 1»",
		"x = []  # type: «A|B»",
		"def f() -> None:\n  x()\n«  |»y = 1",
		"def f() -> None:\n  x(«)|»\ndef g(): pass",
		"def f() -> None:\n  x()\n«  |    »y()",
		"def f() -> None:«\n  x()|»\ny = 1",
		"x = '# «a|b»'",
		"x = '''\ndef f() -> int: «a|b»\ndef '''",
		"class A:\n  x = 1\n«  |»y = 1",
	}},
	{File: "pyproject.toml", Contained: []string{"[project]\nname = 'a'\n«|[tool.ruff.lint]\nselect = []»"}, Spreading: []string{"[project]\nrequires-python = '>=3.«9|12»'"}},
}

var sample = importstest.Sample{
	Rules:    Rules,
	File:     "a.py",
	Function: "def f%[1]d(items: list[int], limit: int) -> int:\n    '''Adds.'''\n    total = 0\n    for n in items:\n        if n < limit:\n            total += n\n    print(total, limit)\n    return total + %[1]d\n\n\n",
	Import:   "from p%[1]d.f0 import f%[2]d\nuse%[3]d = 1\n",
}

func BenchmarkContained(b *testing.B) { sample.BenchmarkContained(b) }

func BenchmarkReach(b *testing.B) { sample.BenchmarkReach(b) }
