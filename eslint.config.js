import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: ["build/"] },
  js.configs.recommended,
  { files: ["**/*.ts"], extends: [typescript.configs.recommended] },
  { files: ["*.js", "tests/**", "tools/**"], languageOptions: { globals: globals.node } },
  { files: ["transports/**", "tests/e2e/console*"], languageOptions: { globals: globals.browser } },
  { rules: { eqeqeq: ["error", "smart"], "prefer-const": "error" } },
);
