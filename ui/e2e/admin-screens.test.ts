import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { call } from "./model";
import { onScreen, openChat, screens } from "./screens";
import { anna, useWorld } from "./world";

const world = useWorld();

test.for(screens)(
  "the pages that change agents and list runs have no finding on $name",
  { timeout: 600_000 },
  async (screen) => {
    const { page, look } = await onScreen(world, anna, screen);
    const submit = () => page.locator("dialog").last().locator("[type=submit]").click();
    const closeDialog = () => page.locator("dialog").last().locator("header button").click();
    const action = (icon: string) => page.locator(`.page-header .lucide-${icon}`).click();

    world.model.on("Close the deal", [call("update_deal_status", { customer_id: 4, status: "lost" })]);
    await openChat(page, "Close the deal", "sales");
    await page.locator(".request").waitFor();

    await page.goto("/agents");
    await look("agents", ".tile");
    await action("plus");
    await page.locator("[name=name]").fill("travel");
    await page.locator("[name=model]").fill("claude-sonet-5-6");
    await look("agent-new", "dialog");
    await submit();
    await look("agent-refused", "dialog [role=alert]");

    await page.goto("/agents/sales");
    await look("agent", "textarea");
    await action("pencil");
    await page.locator("[name=name]").fill("deals");
    await submit();
    await look("agent-rename", ".diff");
    await closeDialog();
    await closeDialog();
    await action("trash-2");
    await look("agent-delete", "dialog .notice");
    await closeDialog();

    chmodSync(world.server.path("agents"), 0o555);
    await page.locator(".section input").first().pressSequentially("accounting, sales");
    await look("agent-access", ".section .notice");
    await page.locator(".save-bar [type=submit]").click();
    await look("agent-patch", "dialog a[download]");
    chmodSync(world.server.path("agents"), 0o755);
    await closeDialog();
    await page.locator(".save-bar [type=button]").click();
    await expect.poll(() => page.locator(".save-bar").count()).toBe(0);

    await page.goto("/agents/office/tools");
    await look("agent-tools", ".call-head");
    await page.goto("/runs?sort=cost");
    await look("runs", "td");
  },
);
