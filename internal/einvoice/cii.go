package einvoice

import (
	"slices"
	"strings"
)

const ciiLineName = "IncludedSupplyChainTradeLineItem"

func readCII(root *node) *Invoice {
	root.skip("ExchangedDocumentContext/BusinessProcessSpecifiedDocumentContextParameter/ID",
		"ExchangedDocumentContext/GuidelineSpecifiedDocumentContextParameter/ID")
	document, trade := root.at("ExchangedDocument"), root.at("SupplyChainTradeTransaction")
	agreement := trade.at("ApplicableHeaderTradeAgreement")
	delivery := trade.at("ApplicableHeaderTradeDelivery")
	settlement := trade.at("ApplicableHeaderTradeSettlement")
	inv := &Invoice{
		TypeCode:          document.text("TypeCode"),
		Number:            document.text("ID"),
		Currency:          settlement.text("InvoiceCurrencyCode"),
		Date:              document.date("IssueDateTime/DateTimeString"),
		DueDate:           settlement.date("SpecifiedTradePaymentTerms/DueDateDateTime/DateTimeString"),
		DeliveryDate:      delivery.date("ActualDeliverySupplyChainEvent/OccurrenceDateTime/DateTimeString"),
		Period:            ciiPeriod(settlement),
		BuyerReference:    agreement.text("BuyerReference"),
		OrderReference:    agreement.at("BuyerOrderReferencedDocument").text("IssuerAssignedID", "ID"),
		ContractReference: agreement.at("ContractReferencedDocument").text("IssuerAssignedID", "ID"),
		Preceding:         settlement.texts("InvoiceReferencedDocument/IssuerAssignedID"),
		Seller:            ciiParty(agreement.at("SellerTradeParty")),
		Buyer:             ciiParty(agreement.at("BuyerTradeParty")),
		Payee:             ciiParty(settlement.at("PayeeTradeParty")),
		DeliverTo:         ciiParty(delivery.at("ShipToTradeParty")),
		PaymentReference:  settlement.text("PaymentReference"),
		PaymentTerms:      strings.Join(settlement.texts("SpecifiedTradePaymentTerms/Description"), " "),
		Notes:             ciiNotes(document),
	}
	for _, means := range settlement.all("SpecifiedTradeSettlementPaymentMeans") {
		account := means.at("PayeePartyCreditorFinancialAccount")
		inv.addPayment(means.text("TypeCode"), Account{
			IBAN:   account.text("IBANID", "ProprietaryID"),
			BIC:    means.text("PayeeSpecifiedCreditorFinancialInstitution/BICID"),
			Holder: account.text("AccountName"),
		})
	}
	inv.Allowances, inv.Charges = ciiAdjustments(settlement)
	inv.readCIISums(settlement)
	for _, line := range trade.all(ciiLineName) {
		inv.Lines = append(inv.Lines, ciiLine(line))
	}
	for _, file := range agreement.all("AdditionalReferencedDocument/AttachmentBinaryObject") {
		inv.Attachments = append(inv.Attachments, file.takeAttachment())
	}
	return inv
}

func ciiNotes(n *node) []string {
	n.skip("IncludedNote/SubjectCode")
	return n.texts("IncludedNote/Content")
}

func ciiPeriod(settlement *node) Period {
	period := settlement.at("BillingSpecifiedPeriod")
	return Period{From: period.date("StartDateTime/DateTimeString"), To: period.date("EndDateTime/DateTimeString")}
}

func ciiParty(n *node) Party {
	address, contact := n.at("PostalTradeAddress"), n.at("DefinedTradeContact")
	party := Party{
		Name:        n.text("Name"),
		TradingName: n.text("SpecifiedLegalOrganization/TradingBusinessName"),
		ID:          n.text("ID", "GlobalID"),
		Register:    n.text("SpecifiedLegalOrganization/ID"),
		Street:      strings.Join(address.texts("LineOne", "LineTwo", "LineThree"), ", "),
		Postcode:    address.text("PostcodeCode"),
		City:        address.text("CityName"),
		Country:     address.text("CountryID"),
		Contact:     strings.Join(contact.texts("PersonName", "DepartmentName"), ", "),
		Phone:       contact.text("TelephoneUniversalCommunication/CompleteNumber"),
		Email:       contact.text("EmailURIUniversalCommunication/URIID"),
		Endpoint:    n.text("URIUniversalCommunication/URIID"),
		LegalInfo:   n.text("Description"),
	}
	for _, id := range n.all("SpecifiedTaxRegistration/ID") {
		party.addTaxID(id.take(), id.attr("schemeID") == "VA")
	}
	return party
}

func (inv *Invoice) readCIISums(settlement *node) {
	for _, n := range settlement.all("ApplicableTradeTax") {
		tax := Tax{Base: n.decimal("BasisAmount"), Amount: n.decimal("CalculatedAmount")}
		tax.Category, tax.Rate = ciiCategory(n)
		tax.Exemption = join(" ", n.text("ExemptionReasonCode"), n.text("ExemptionReason"))
		inv.Taxes = append(inv.Taxes, tax)
	}
	n := settlement.at("SpecifiedTradeSettlementHeaderMonetarySummation")
	inv.Totals = Totals{
		Lines:      n.decimal("LineTotalAmount"),
		Allowances: n.decimal("AllowanceTotalAmount"),
		Charges:    n.decimal("ChargeTotalAmount"),
		Net:        n.decimal("TaxBasisTotalAmount"),
		Tax:        inv.inOwnCurrency(n.all("TaxTotalAmount")),
		Gross:      n.decimal("GrandTotalAmount"),
		Prepaid:    n.decimal("TotalPrepaidAmount"),
		Rounding:   n.decimal("RoundingAmount"),
		Due:        n.decimal("DuePayableAmount"),
	}
}

func ciiCategory(n *node) (category string, rate Decimal) {
	if kind := n.at("TypeCode"); kind.peek() == "VAT" {
		kind.take()
	}
	return n.text("CategoryCode"), n.decimal("RateApplicablePercent")
}

func ciiAdjustments(settlement *node) (allowances, charges List[Adjustment]) {
	const freight = "SpecifiedLogisticsServiceCharge" // of ZUGFeRD's profile Extended
	for _, n := range slices.Concat(settlement.all("SpecifiedTradeAllowanceCharge"), settlement.all(freight)) {
		adjustment := Adjustment{
			Amount:  n.decimal("ActualAmount", "AppliedAmount"),
			Reason:  n.text("Reason", "ReasonCode", "Description"),
			Percent: n.decimal("CalculationPercent"),
			Base:    n.decimal("BasisAmount"),
		}
		adjustment.TaxCategory, adjustment.TaxRate = ciiCategory(n.at("CategoryTradeTax", "AppliedTradeTax"))
		if n.name == freight || isTrue(n.text("ChargeIndicator/Indicator")) {
			charges = append(charges, adjustment)
		} else {
			allowances = append(allowances, adjustment)
		}
	}
	return allowances, charges
}

func ciiLine(n *node) Line {
	document, product := n.at("AssociatedDocumentLineDocument"), n.at("SpecifiedTradeProduct")
	agreement, settlement := n.at("SpecifiedLineTradeAgreement"), n.at("SpecifiedLineTradeSettlement")
	quantity := n.at("SpecifiedLineTradeDelivery/BilledQuantity")
	sums := settlement.at("SpecifiedTradeSettlementLineMonetarySummation",
		"SpecifiedTradeSettlementHeaderMonetarySummation") // ZUGFeRD 1 has one name for both
	line := Line{
		ID:          document.text("LineID"),
		Name:        product.text("Name"),
		Description: product.text("Description"),
		Article:     product.text("SellerAssignedID"),
		Quantity:    quantity.takeDecimal(),
		Unit:        quantity.attr("unitCode"),
		Price:       agreement.decimal("NetPriceProductTradePrice/ChargeAmount"),
		PricePer:    agreement.decimal("NetPriceProductTradePrice/BasisQuantity"),
		Net:         sums.decimal("LineTotalAmount"),
		Period:      ciiPeriod(settlement),
		OrderLine:   agreement.text("BuyerOrderReferencedDocument/LineID"),
		Note:        strings.Join(ciiNotes(document), " "),
	}
	line.TaxCategory, line.TaxRate = ciiCategory(settlement.at("ApplicableTradeTax"))
	line.Allowances, line.Charges = ciiAdjustments(settlement)
	// In the profile Extended, a line may only group others or inform, and is then no part of the sum.
	line.isSubtotal = slices.Contains([]string{"GROUP", "INFORMATION"}, document.at("LineStatusReasonCode").peek())
	line.Other = n.rest()
	return line
}
