import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { Plugin } from "vite";
import { defineConfig } from "vitest/config";

// build.license lists the bundled code only, and the font's licence must travel with it too.
const fontLicense: Plugin = {
  name: "font-license",
  generateBundle() {
    const source = readFileSync("node_modules/@fontsource-variable/inter/LICENSE");
    this.emitFile({ type: "asset", fileName: "inter-license.txt", source });
  },
};

const inBrowser = (name: string, files: string) => ({
  test: {
    name,
    include: [files],
    globalSetup: "e2e/setup.ts",
    maxWorkers: 2,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000 } },
  },
});

export default defineConfig({
  plugins: [fontLicense],
  // Every element is made by src/text/jsx-runtime.ts, which spells out invisible characters.
  oxc: { jsx: { importSource: "werk-text", development: false } },
  resolve: { alias: { "werk-text/jsx-runtime": fileURLToPath(new URL("src/text/jsx-runtime.ts", import.meta.url)) } },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8484", changeOrigin: false } } },
  build: {
    target: ["chrome123", "firefox128", "safari17.5"],
    license: { fileName: "licenses.txt" },
    modulePreload: false,
    chunkSizeWarningLimit: 1000,
    assetsInlineLimit: 0,
    rolldownOptions: {
      checks: { moduleLevelDirective: false },
      // Names without a hash keep the committed build's history readable.
      output: { entryFileNames: "app.js", assetFileNames: "[name][extname]" },
    },
  },
  test: {
    projects: [
      { extends: true, test: { name: "unit", include: ["src/**/*.test.{ts,tsx}"] } },
      inBrowser("browser", "e2e/*.test.ts"),
      inBrowser("bench", "e2e/*.bench.ts"),
      inBrowser("screenshots", "e2e/screenshots.ts"),
    ],
  },
});
