package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/werk/werk"
)

const schema = `
CREATE TABLE IF NOT EXISTS orders (number INTEGER PRIMARY KEY, customer TEXT NOT NULL, cents INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS refunds (call TEXT PRIMARY KEY, number INTEGER NOT NULL, reason TEXT NOT NULL, asked_by TEXT NOT NULL);
INSERT OR IGNORE INTO orders VALUES (1001, 'Meyer GmbH', 12900), (1002, 'Schulz KG', 4550);`

type order struct {
	Number   int    `json:"number"`
	Customer string `json:"customer"`
	Cents    int    `json:"cents"`
}

type orderRef struct {
	Number int `json:"number" jsonschema:"The order number" minimum:"1"`
}

type refund struct {
	orderRef
	Reason string `json:"reason" jsonschema:"Why the customer gets the money back" enum:"broken,late,unwanted"`
}

func tools(db *sql.DB) []werk.Tool {
	get := werk.NewTool("get_order",
		"Returns the customer and the total of one order. Use it when someone names an order by its number. "+
			"Do not use it to search by customer. It does not return the items.",
		werk.Read, func(ctx context.Context, in orderRef) (*order, error) {
			var o order
			err := db.QueryRowContext(ctx, `SELECT number, customer, cents FROM orders WHERE number = ?`,
				in.Number).Scan(&o.Number, &o.Customer, &o.Cents)
			if errors.Is(err, sql.ErrNoRows) {
				return nil, nil
			}
			return &o, err
		})

	pay := werk.NewTool("refund_order",
		"Pays back the whole of one order. Use it only when the user asks for a refund. "+
			"Do not use it for a part of an order. It does not return the order; use get_order for that.",
		werk.Write, func(ctx context.Context, in refund) (string, error) {
			call := werk.CallFrom(ctx)
			_, err := db.ExecContext(ctx, `INSERT INTO refunds VALUES (?, ?, ?, ?)`,
				call.Key, in.Number, in.Reason, call.User.ID)
			return "Refunded.", err
		})
	pay.InputExamples = werk.Examples(refund{orderRef{1001}, "broken"})
	pay.Lookups = []werk.Lookup{{
		ID: "order", Tool: get, Expect: werk.ExpectOne, Else: "there is no such order.",
		Input: werk.Typed(func(_ context.Context, in refund) (any, error) { return in.orderRef, nil }),
	}}
	pay.Describe = func(_ context.Context, call *werk.Call) (werk.Action, error) {
		var o order
		err := call.Lookup("order", &o)
		return werk.Action{
			Title: fmt.Sprintf("Refund %d.%02d EUR to %s", o.Cents/100, o.Cents%100, o.Customer),
			Once:  werk.Once{Key: fmt.Sprint(o.Number)},
		}, err
	}
	return []werk.Tool{get, pay}
}
