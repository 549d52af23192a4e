package records

import (
	"context"
	"errors"
	"time"

	"github.com/werk/werk"
)

// The ways in which a notice goes out.
const (
	ByMail    = "mail"
	ByWebhook = "webhook"
)

// Everyone is the recipient that stands for all who were to get a notice.
const Everyone = ""

// Told returns who has got the notice of a request in one way.
func (r Records) Told(ctx context.Context, request, way string) (map[string]bool, error) {
	const query = `SELECT recipient FROM werk_notices WHERE request = $1 AND way = $2`
	rows, err := r.Store.DB().QueryContext(ctx, query, request, way)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	told := map[string]bool{}
	for rows.Next() {
		var recipient string
		if err := rows.Scan(&recipient); err != nil {
			return nil, err
		}
		told[recipient] = true
	}
	return told, rows.Err()
}

// MarkTold records that a recipient has got the notice of these requests.
func (r Records) MarkTold(ctx context.Context, requests []werk.Request, way, recipient string) error {
	tx, err := r.Store.DB().BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	const insert = `INSERT INTO werk_notices VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`
	for _, request := range requests {
		_, err := tx.ExecContext(ctx, insert, request.ID, way, recipient, time.Now().UnixMilli())
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}

// Tidy deletes the rows that belong to erased threads or to decided requests.
func (r Records) Tidy(ctx context.Context) error {
	_, noticesErr := r.exec(ctx, `DELETE FROM werk_notices
		WHERE NOT EXISTS (SELECT 1 FROM werk_requests WHERE id = request AND decision IS NULL)`)
	_, threadsErr := r.exec(ctx, `DELETE FROM werk_agui_threads
		WHERE NOT EXISTS (SELECT 1 FROM werk_threads WHERE id = werk_agui_threads.thread)`)
	alertsErr := r.erase(ctx, `DELETE FROM werk_alerts
		WHERE run <> '' AND NOT EXISTS (SELECT 1 FROM werk_runs WHERE id = werk_alerts.run)`)
	return errors.Join(noticesErr, threadsErr, alertsErr, r.tidyOffers(ctx))
}
