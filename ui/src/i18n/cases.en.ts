export const cases = {
  make: "Make an eval case",
  offer: "Offer as a test case",
  about: "A case puts the same question again later, as a dry run, and checks what the agent does.",
  shared: "All that is shown here is written to the project's files, and stays there if the chat is erased.",
  consent:
    "If you offer it, admins can read what is shown here, and nothing else of your chat. " +
    "Once one accepts it, it is kept in the project's files, also if you erase the chat. Until then you can withdraw it.",
  ownerOffers: (owner: string) => `This chat is private. ${owner} can offer this as a test case there.`,
  sendOffer: "Offer it to the admins",
  offered: "Offered. You can withdraw it until an admin has accepted it.",
  withdraw: "Withdraw the offer",
  decline: "Decline",
  contains: "A right answer contains",
  anyQuery: "Many queries are right, so the answer is checked. Give the right figure or name, one on each line.",
  suiteHint: "A new name starts a new suite.",
  added: (file: string) => `Added to ${file}.`,
  offers: "Offered cases",
  offeredBy: "Offered by",
  offeredAt: "When",
  look: "Review",
  lookAt: (owner: string) => `Review the offer of ${owner}`,
  fields: "Right, by field",
  field: "Field",
  right: "Right",
  before: "Before",
  after: "After",
};

export const caseReasons = {
  case_incomplete: () => "No case can be made of this, since the run has not got to the end of its work.",
  offers_full: () => "Too many of your offers are waiting. An admin has to deal with them first.",
};
