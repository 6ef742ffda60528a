// Installs the wheel that the extension carries, into an environment in its own storage.

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { mkdir, mkdtemp, readFile, readdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { promisify } from "node:util";

import * as vscode from "vscode";

import { onPath, openSetting } from "./program";

const BIN = process.platform === "win32" ? "Scripts" : "bin";
const PYTHONS = ["python3", "python", "python3.13", "python3.12", "python3.11", "py"];
/** Written last, so that an installation that was cut short is never used. */
const COMPLETE = "complete";
const LONGEST_INSTALLATION = 60 * 60 * 1000;

type Run = (program: string, ...args: string[]) => Promise<unknown>;

export class Installer {
  private readonly storage: string;
  private readonly carried: string;

  constructor(
    context: vscode.ExtensionContext,
    private readonly output: vscode.LogOutputChannel,
  ) {
    this.storage = join(context.globalStorageUri.fsPath, "servers");
    this.carried = context.asAbsolutePath("dist/server");
  }

  /** The program, if it is installed. One from an earlier extension is replaced without asking. */
  async installed(): Promise<string | undefined> {
    const [{ prefix }, all] = [await this.wheel(), await this.environments()];
    const complete = all.filter((folder) => existsSync(join(folder, COMPLETE)));
    const own = complete.find((folder) => basename(folder).startsWith(prefix));
    if (own) return onPath(join(own, BIN, "promptassay"));
    if (complete.length > 0) return this.install();
    void this.offer();
    return undefined;
  }

  async install(): Promise<string | undefined> {
    const title = "Installing the promptassay server. This can take a few minutes.";
    const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
    return vscode.window.withProgress(options, async (_, cancellation) => {
      const [{ file, prefix }, abort] = [await this.wheel(), new AbortController()];
      cancellation.onCancellationRequested(() => {
        abort.abort();
      });
      await mkdir(this.storage, { recursive: true });
      const folder = await mkdtemp(join(this.storage, prefix)); // another window may be at it too
      const run: Run = (program, ...args) => {
        this.output.info([program, ...args].join(" "));
        return promisify(execFile)(program, args, { cwd: this.storage, signal: abort.signal });
      };
      try {
        await build(run, folder, ["--constraint", join(this.carried, "constraints.txt"), file]);
        await writeFile(join(folder, COMPLETE), "");
      } catch (error) {
        await remove(folder);
        if (!abort.signal.aborted) void this.report(error);
        return undefined;
      }
      const isOld = (other: string) => Date.now() - statSync(other).mtimeMs > LONGEST_INSTALLATION;
      const isSpare = (other: string) => (existsSync(join(other, COMPLETE)) ? !basename(other).startsWith(prefix) : isOld(other));
      await Promise.allSettled((await this.environments()).map(async (other) => isSpare(other) && remove(other)));
      void vscode.window.showInformationMessage("The server is installed. Save a prompt to run its tests.");
      return onPath(join(folder, BIN, "promptassay"));
    });
  }

  private async offer(): Promise<void> {
    const message = "promptassay needs its server. Install it? Its Python packages take about 700 MB.";
    const choice = await vscode.window.showWarningMessage(message, "Install", "I Have It");
    if (choice === "Install") await vscode.commands.executeCommand("promptassay.installServer");
    else if (choice) await openSetting();
  }

  private async report(error: unknown): Promise<void> {
    const said = error instanceof Error ? error.message : String(error);
    this.output.error(said);
    // With no index to be reached, pip's last words are about conflicting versions.
    const ofPackages = / pip install /.test(said);
    const why = ofPackages ? "Its packages could not be had. Check your network, proxy and package index." : said;
    const message = `The server could not be installed. ${why}`;
    const choice = await vscode.window.showErrorMessage(message, "Try Again", "Show Log");
    if (choice === "Try Again") await vscode.commands.executeCommand("promptassay.installServer");
    else if (choice) this.output.show();
  }

  private async wheel(): Promise<{ file: string; prefix: string }> {
    const file = join(this.carried, (await readdir(this.carried)).find((name) => name.endsWith(".whl")) ?? "");
    const hash = createHash("sha256").update(await readFile(file));
    return { file, prefix: `${hash.digest("hex").slice(0, 8)}-` };
  }

  private async environments(): Promise<string[]> {
    return (await readdir(this.storage).catch(() => [])).map((name) => join(this.storage, name));
  }
}

function remove(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 3 });
}

/** uv is quicker, and brings a Python of its own if it must. */
async function build(run: Run, folder: string, packages: string[]): Promise<void> {
  const uv = await onPath("uv");
  if (uv) {
    await run(uv, "venv", "--quiet", "--no-project", "--python", ">=3.11", folder);
    await run(uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder, ...packages);
  } else {
    await run(await findPython(run), "-m", "venv", folder);
    await run(join(folder, BIN, "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", ...packages);
  }
}

async function findPython(run: Run): Promise<string> {
  const test = "import sys, ensurepip; sys.exit(sys.version_info < (3, 11))";
  for (const python of await Promise.all(PYTHONS.map(onPath))) {
    if (python && (await run(python, "-c", test).catch(() => false))) return python;
  }
  throw new Error("It needs uv, or Python 3.11 or newer with its venv module. Install one, and try again.");
}
