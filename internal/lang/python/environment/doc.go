package environment

// This file says how the servers learn of a virtualenv, whose interpreter is never run.
//
// pyright asks an interpreter for the version and the search path, so it is given a script that answers from pyvenv.cfg
// and the .pth files. ty needs the Python that the virtualenv was made from, and where that is out of sight gets a
// stand-in with the same packages. Both lie beside the scratch, which must therefore be outside the workspace. If its
// disk forbids execution, pyright gets the packages but the machine's version.
//
// Beside an inner project, ty before 0.0.33 cannot check an outer file whose path sorts after it, as scripts/a.py does
// after backend. That file is unavailable, and doctor says why.
