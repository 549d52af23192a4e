package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A presence is an advisory lock that a node holds while it listens. A node
// that has just started sees those of the others before it has heard from any.
type presence struct {
	cluster int32 // the same for all nodes of a journal
	node    int32
}

// newPresence hashes the secret otherwise than the sealer, since every role can see a lock.
func newPresence(secret []byte) presence {
	sum := sha256.Sum256(append([]byte("presence "), secret...))
	return presence{cluster: int32(binary.BigEndian.Uint32(sum[:]) >> 1), node: rand.Int32()}
}

// show takes the lock for as long as a connection lasts. The keepalives end it if the node's machine vanishes.
func (p presence) show(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SELECT pg_advisory_lock_shared($1, $2), set_config('tcp_keepalives_idle', '10', false),
		set_config('tcp_keepalives_interval', '5', false), set_config('tcp_keepalives_count', '4', false)`,
		p.cluster, p.node)
	return err
}

// Arrived is closed once other nodes can see this one, or its first try to connect has failed.
func (r *Relay) Arrived() <-chan struct{} { return r.arrived }

// HasPeers reports whether other nodes are alive. One that is reconnecting counts by its last greeting.
func (r *Relay) HasPeers(ctx context.Context, pool *pgxpool.Pool) (found bool, _ error) {
	if len(r.Differing("")) > 0 { // The files of each differ from none.
		return true, nil
	}
	err := pool.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM pg_locks
		WHERE locktype = 'advisory' AND objsubid = 2 AND classid::bigint = $1 AND objid::bigint <> $2
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`,
		r.presence.cluster, r.presence.node).Scan(&found)
	return found, err
}
