package account

import "github.com/lspfleet/lspfleet/internal/account/pending"

// This file says how many files a check is about.
//
// A check carries all of the session's changes, and in the baseline it reads each of them. After a
// codemod, checks of a fixed size would so cost the square of its files. They grow instead, until a
// pass over the changes takes a fixed number of them. A write starts them small again, since it has
// to wait for the check that is under way, and may spoil it.

// checksPerPass is that number.
const checksPerPass = 16

// usualBatch is also the most files that a server is asked about at once.
func (s *serverAccount) usualBatch(rank pending.Rank) int {
	if rank == pending.Written {
		return s.Batch
	}
	return max(s.Batch, s.OthersBatch)
}

func (s *serverAccount) batch(rank pending.Rank) int {
	grown := min(s.undisturbed, s.account.texts.CountChanged()/checksPerPass)
	return max(s.usualBatch(rank), grown)
}
