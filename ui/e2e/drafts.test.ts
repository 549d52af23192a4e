import { expect, test } from "vitest";
import { call, gate } from "./model";
import { anna, button, reached, say, useWorld } from "./world";

const world = useWorld();

const file = (name: string, text: string) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

test("a new chat's whole draft outlasts a reload, and an agent that is not yours is refused", async () => {
  const page = await world.page(anna);
  await page.goto("/?agent=nobody");
  await page.getByText("You may not use the agent nobody").waitFor();
  await button(page, "research").click();
  await page.getByRole("textbox", { name: "Message" }).fill("Half a thought");
  await page.getByRole("switch", { name: "Dry run" }).check();
  await page.locator("input[type=file]").setInputFiles(file("notes.txt", "Notes"));
  await page.getByRole("combobox", { name: "Agent" }).selectOption("sales");
  await page.getByText("sales cannot read files").waitFor();
  expect(await button(page, "Send").isEnabled()).toBe(false);
  await page.getByRole("combobox", { name: "Agent" }).selectOption("research");
  await expect.poll(() => button(page, "Send").isEnabled()).toBe(true);

  await page.reload();
  expect(await page.getByRole("textbox", { name: "Message" }).inputValue()).toBe("Half a thought");
  expect(await page.getByRole("combobox", { name: "Agent" }).inputValue()).toBe("research");
  expect(await page.getByRole("switch", { name: "Dry run" }).isChecked()).toBe(true);
  await page.getByRole("textbox", { name: "Message" }).clear();
  await button(page, "Send").click();
  await reached(page, "Completed");
  expect(await page.locator(".asked .chip").innerText()).toContain("notes.txt");
});

test("instructions outlast a reload and a conflict, and a family comes back as it was", async () => {
  const page = await world.page(anna);
  await page.goto("/agents/sales");
  await page.getByLabel("Time", { exact: true }).fill("0s");
  expect(await page.locator("input:invalid").count()).toBe(1);
  await button(page, "Discard").click();
  await page.getByLabel("Instructions").fill("Mine");
  page.on("dialog", (dialog) => void dialog.accept());
  await page.reload();
  expect(await page.getByLabel("Instructions").inputValue()).toBe("Mine");

  await page.getByRole("link", { name: "Tools" }).click();
  await page.getByRole("switch", { name: "Integrations" }).uncheck();
  await page.getByRole("switch", { name: "Integrations" }).check();
  await page.getByRole("link", { name: "General" }).click();

  world.server.write(
    "agents/sales.yaml",
    world.server.read("agents/sales.yaml").replace(/instructions: .*/, "instructions: Theirs"),
  );
  await button(page, "Save").click();
  await page.locator("pre", { hasText: "Theirs" }).waitFor();
  await button(page, "Keep my changes").click();
  await button(page, "Save").click();
  await button(page, "Save the change").click();
  await page.getByText("Saved to").waitFor();
  expect(world.server.read("agents/sales.yaml")).toMatch(/instructions: Mine\n.*integrations: \[crm\]/s);
});

test("a save names a mistake that was in the files before it, and undoes no edit that the page could not show", async () => {
  const { server } = world;
  const settings = server.read("werk.yaml");
  server.write("werk.yaml", "timezone: [");
  server.write(
    "agents/sales.yaml",
    server.read("agents/sales.yaml").replace(/instructions: .*/, "instructions: By hand"),
  );
  const page = await world.page(anna);
  await page.goto("/agents/sales");
  await page.getByLabel("Instructions").fill("From the page");
  await button(page, "Save").click();
  await expect.poll(() => page.getByRole("dialog").innerText()).toMatch(/have mistakes already.*werk\.yaml:1/s);
  await button(page, "Back").click();

  server.write("werk.yaml", settings);
  await button(page, "Save").click();
  await page.locator("pre", { hasText: "By hand" }).waitFor();
});

test("a typed yes withdraws nothing unasked, and a question is Markdown", async () => {
  world.model.on("Ask me", [call("ask_user", { question: "Is it **Meyer**\u200b?", choices: ["Yes", "No"] })]);
  const page = await world.page(anna);
  await world.ask(page, "Ask me");
  await reached(page, "Waiting");
  expect(await page.locator(".call-body .markdown").innerText()).toBe("Is it Meyer[U+200B]?");
  await say(page, "yes please");
  await page.getByText("A message does not approve or answer anything").waitFor();
  await button(page, "Cancel").click();
  await button(page, "Yes").click();
  await reached(page, "Completed");
});

test("a citation stays open while text streams, and a long message folds", async () => {
  const more = gate();
  const table =
    "| Invoice | Customer | Note |\n|--|--|--|\n| RE-2027-0042 | Meyer Dental | It measures 40*40*90, and is overdue |";
  world.model.on(
    "Cite it",
    [call("knowledge_search", { query: "payment" })],
    ["**See [1]", more.wait, `** for more.\n\n${table}\n\n\`\`\`sql\nSELECT 1, 'a' -- one\n\`\`\``],
  );
  const page = await world.page(anna, { viewport: { width: 390, height: 900 } });
  await world.ask(page, `Cite it\n${"A pasted line\n".repeat(60)}The end`, "research");
  await page.getByRole("button", { name: /^Source 1/ }).click();
  more.open();
  await reached(page, "Completed");
  expect(await page.locator(".passage").isVisible()).toBe(true);
  await button(page, "Close").click();
  expect(await page.locator(".bubble").innerText()).not.toContain("The end");
  await button(page, "Show all").click();
  expect(await page.locator(".bubble").innerText()).toContain("The end");
});

test("an upload replaces the document of its name in a folder, and the search follows", async () => {
  const page = await world.page(anna);
  await page.request.post("/api/v1/knowledge/handbook/documents?folder=hr", {
    multipart: { file: file("bonus.md", "The bonus is small.") },
  });
  await page.goto("/knowledge/handbook");
  await page.getByRole("row", { name: /hr\/bonus\.md.*Ready/ }).waitFor();
  await page.getByRole("searchbox", { name: "Try a search" }).fill("bonus");
  await page.keyboard.press("Enter");
  await page.getByText("The bonus is small.").waitFor();
  await page.locator("input[type=file]").setInputFiles(file("bonus.md", "The bonus is large."));
  await button(page, "Replace").waitFor();
  await button(page, "Replace").click();
  await page.locator("dialog").waitFor({ state: "detached" });
  expect(await page.getByRole("row", { name: /bonus\.md/ }).count()).toBe(1);
  expect(world.server.read("knowledge/handbook/hr/bonus.md")).toBe("The bonus is large.");
  await button(page, "Delete hr/bonus.md").click();
  await button(page, "Delete").click();
  await page.getByText("Nothing was found.").waitFor();
});

test("a card loads all of a large result, and an answer links to the file that was made", async () => {
  const code = "echo 'a;b' > /out/x.csv; seq 100000 109000; echo The last line";
  world.model.on("Count", [call("run_code", { language: "shell", code })], ["Here is [the table](/out/x.csv)."]);
  const page = await world.page(anna);
  await world.ask(page, "Count", "research");
  await reached(page, "Completed");
  const address = await page.getByRole("link", { name: "the table" }).getAttribute("href");
  expect(await (await page.request.get(address!)).text()).toBe("a;b\n");

  const rest = page.waitForResponse(/\/events\/\d+$/);
  await page.getByRole("button", { name: /Run code/ }).click();
  expect((await rest).status()).toBe(200);
  await button(page, "Show all").click();
  expect(await page.locator(".code", { hasText: "stdout" }).innerText()).toContain("The last line");
});
