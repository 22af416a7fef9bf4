package job

import "errors"

// ErrUnchecked underlies the error for a file that a server passes over, as a
// project's settings may tell it to.
var ErrUnchecked = errors.New("the server does not check the file")
