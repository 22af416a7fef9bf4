package toolchain

// This file keeps a program from the network where no sandbox does.

// deadProxy has the port on which nothing can listen.
const deadProxy = "http://127.0.0.1:0"

// StayOffline makes each request of the program fail at once. It is for one that has no flag against downloads.
func (k *Kit) StayOffline() {
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		k.Setenv(name, deadProxy)
	}
}
