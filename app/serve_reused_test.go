package app

import (
	"testing"

	"github.com/werk/werk"
	"github.com/werk/werk/internal/accounts"
	"github.com/werk/werk/internal/apitest"
)

func TestANewAccountAtARemovedAddressGetsNothingOfTheOldOnes(t *testing.T) {
	t.Parallel()
	s := newTestSite(t, nil)
	message := jsonObject{"agent": "desk", "message": "call pay {}"}
	old := bodyOf[werk.Summary](s.ada.expect(201, "POST /runs", message, "Idempotency-Key", "k"))
	request := s.ada.await(old, werk.Waiting).Pending[0]
	file := bodyOf[werk.File](s.ada.expect(201, "POST /uploads", apitest.File("a.txt", "private")))
	s.root.expect(204, "DELETE /users/"+adaID, nil)

	successor := s.addUser(accounts.Account{Email: adaID})
	s.ada.expect(401, "GET /threads", nil)
	for _, list := range []string{"/threads", "/runs", "/requests", "/spend"} {
		if rows := bodyOf[[]any](successor.expect(200, "GET "+list, nil)); len(rows) > 0 {
			t.Errorf("%s lists %v", list, rows)
		}
	}
	for _, path := range []string{"/threads/" + old.Thread, "/runs/" + old.ID, "/requests/" + request.ID, "/files/" + file.ID} {
		successor.expect(404, "GET "+path, nil)
	}
	successor.expect(201, "POST /runs", message, "Idempotency-Key", "k").lacks(old.ID)
	if user, err := s.app.User(t.Context(), adaID); err != nil || user.ID != adaID+":2" {
		t.Errorf("the address names %+v, %v", user, err)
	}

	s.root.expect(204, "DELETE /users/"+adaID+"?purge=true", nil)
	s.root.expect(200, "GET /runs", nil).has(old.ID).lacks(adaID + ":2")
}
