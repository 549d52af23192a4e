import { test } from "vitest";
import { password } from "./server";
import { ben, button, useWorld } from "./world";

const world = useWorld({ accounts: false });

test("while there is no admin, a member gets in by an invitation and by a password", async () => {
  const invitation = /\/login#\w+/.exec(world.server.werk("users", "add", "cleo@example.com"))![0];
  const invited = await world.page();
  await invited.goto(invitation);
  await invited.getByRole("link", { name: /cleo@example.com/ }).waitFor();

  world.server.addUser(ben);
  const page = await world.page();
  await page.goto("/");
  await page.getByText("There is no admin yet").waitFor();
  await page.getByLabel("Email").fill(ben);
  await page.getByLabel("Password").fill(password);
  await button(page, "Log in").click();
  await page.getByRole("link", { name: /ben@example.com/ }).waitFor();
});
