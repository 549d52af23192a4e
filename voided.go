package werk

import "slices"

// voids reports whether a later request of a call asks for an earlier approval again, for another account.
func voids(later, earlier *Request) bool {
	areApprovals := later.Kind == KindApproval && earlier.Kind == KindApproval
	return areApprovals && accountID(later.Action) != accountID(earlier.Action)
}

// isVoid reports whether one of a call's requests has been voided, so that the call's outcome is not its own.
func isVoid(request *Request, all []*Request) bool {
	later := all[slices.Index(all, request)+1:]
	return slices.ContainsFunc(later, func(other *Request) bool { return voids(other, request) })
}

// voidedBy returns the IDs of a call's approvals that a new request voids.
func voidedBy(request *Request, earlier []*Request) (ids []string) {
	for _, other := range earlier {
		if voids(request, other) && !isVoid(other, earlier) {
			ids = append(ids, other.ID)
		}
	}
	return ids
}
