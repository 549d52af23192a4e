package deliveries

// Why a delivery starts no run by itself. An automatic mail has the reason that inmail gives.
const (
	ReasonInvalid    = "invalid"    // the workflow cannot take it
	ReasonTooLarge   = "too_large"  // the mail was left in its mailbox
	ReasonUnlisted   = "unlisted"   // its sender is not among the senders
	ReasonUnverified = "unverified" // its sender is, but nothing proves that it is from them
	ReasonRestored   = "restored"   // it may have run after the backup was made
	ReasonOld        = "old"        // it turned up under a new number, and may be older than the trigger
	ReasonDiscarded  = "discarded"  // an admin has said that it is not to run
)
