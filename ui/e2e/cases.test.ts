import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { findings } from "./findings";
import { call } from "./model";
import { anna, ben, button, poolApprovesMail, reached, say, useWorld } from "./world";

const cleo = "cleo@example.com"; // a member in no team

const world = useWorld({
  prepare: (server) => {
    poolApprovesMail(server);
    server.addUser(cleo);
  },
});

const dialog = (page: Page) => page.getByRole("dialog").last();
const review = (page: Page, owner: string) => button(page, `Review the offer of ${owner}`);

test("a denied request becomes a case only with its owner's consent, and shows the admin nothing more", async () => {
  world.model.on("Remind Schulz", [call("send_reminder", { number: "R-2026-0151" })], ["It was denied."]);
  const [owner, approver, admin] = [await world.page(cleo), await world.page(ben), await world.page(anna)];
  await Promise.all([owner.addInitScript(axe.source), admin.addInitScript(axe.source)]);
  await world.ask(owner, "Remind Schulz");
  await owner.getByText("Waiting for someone in accounting.").waitFor();
  await approver.goto("/inbox");
  await approver.locator("tr[data-id]").click();
  await button(approver, "Deny").click();
  await approver.locator(".pane form [type=submit]").click();
  await approver.locator(".pane .decided").waitFor();
  expect(await button(approver, "Offer as a test case").count()).toBe(0);
  await reached(owner, "Completed");
  await say(owner, "This is between us");
  await owner.getByText("That is all.").waitFor();

  const request = approver.url().split("/").at(-1)!;
  expect((await admin.request.get(`/api/v1/evals/draft?request=${request}`)).status()).toBe(404);
  await button(owner.locator(".decided"), "Offer as a test case").click();
  await dialog(owner).getByText("admins can read what is shown here").waitFor();
  expect(await findings(owner)).toEqual([]);
  await button(owner, "Offer it to the admins").click();
  await button(owner, "Withdraw the offer").waitFor();

  await admin.goto("/evals");
  await review(admin, cleo).click();
  await dialog(admin).getByText("Remind Schulz").waitFor();
  expect(await dialog(admin).innerText()).not.toContain("between us");
  expect(await findings(admin)).toEqual([]);
  await button(dialog(admin), "Add").click();
  await button(admin, "Save the change").click();
  await admin.getByText("Added to evals/office.yaml.").waitFor();
  expect(world.server.read("evals/office.yaml")).toMatch(/never:.*send_reminder.*R-2026-0151/s);
  await button(dialog(admin), "Close").click();
  await review(admin, cleo).waitFor({ state: "detached" });

  await button(admin, "Start office").click();
  await button(dialog(admin), "Start").click();
  await admin.getByRole("cell", { name: "0%", exact: true }).waitFor();
  expect(world.server.mails).toEqual([]);
  await admin.goto(owner.url());
  await admin.getByText("belongs to someone else").waitFor();
});

test("an edit is offered and withdrawn in German on a phone, and an admin can decline it", async () => {
  world.model.on("Mark the deal", [call("update_deal_status", { customer_id: 2, status: "lost" })], ["Marked."]);
  const desktop = await world.page(ben);
  await world.ask(desktop, "Mark the deal");
  await button(desktop, "Edit").click();
  await dialog(desktop).getByLabel("Status").selectOption("won");
  await button(desktop, "Preview").click();
  await button(desktop, "Approve with changes").click();
  await reached(desktop, "Completed");

  const phone = await world.page(ben, { locale: "de-DE", viewport: { width: 390, height: 800 } });
  await phone.addInitScript(axe.source);
  await phone.goto(desktop.url());
  await button(phone.locator(".decided"), "Als Testfall anbieten").click();
  await dialog(phone).getByText("status: won").waitFor();
  expect(await findings(phone)).toEqual([]);
  await button(phone, "Den Admins anbieten").click();
  await button(phone, "Angebot zurückziehen").click();
  await button(phone, "Den Admins anbieten").waitFor();
  const admin = await world.page(anna);
  const offers = async () => (await admin.request.get("/api/v1/evals/offers")).json() as Promise<unknown[]>;
  expect(await offers()).toEqual([]);

  await button(phone, "Den Admins anbieten").click();
  await button(phone, "Angebot zurückziehen").waitFor();
  await admin.goto("/evals");
  await review(admin, ben).click();
  await button(admin, "Decline").click();
  await review(admin, ben).waitFor({ state: "detached" });
  expect(await offers()).toEqual([]);
});
