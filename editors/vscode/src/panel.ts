// The panel beside the prompt. The server makes each view, and says what each button runs.

import { randomUUID } from "node:crypto";

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { HISTORY, restoreFromHistory } from "./history";
import { send, sendReporting } from "./requests";
import type { Form, FromPage, Page, ToPage } from "./webview/messages";

export const PANEL = "promptassay.panel";
const WITH_STEPS_OF_OURS = ["promptassay.chooseModel", "promptassay.draftTests"];
const TYPING_PAUSE = 400;

export class Panel implements vscode.Disposable {
  /** The file that it shows. */
  uri: string | undefined;
  private shown: vscode.WebviewPanel | undefined;
  private form: Form = {};
  private newest = 0;
  /** The file of the page on screen, which its buttons are for. */
  private onScreen: string | undefined;
  private typingPause: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: LanguageClient,
    private readonly extension: vscode.Uri,
  ) {}

  async open(uri: string, form: Form): Promise<void> {
    [this.uri, this.form] = [uri, form];
    // Opening another file would close one that is only previewed, and so end its results.
    if (vscode.window.activeTextEditor) await vscode.commands.executeCommand("workbench.action.keepEditor");
    if (!this.shown) {
      this.shown = this.create(); // it asks for its view once it has loaded
    } else {
      this.shown.reveal();
      await this.refresh();
    }
  }

  /** The results follow the active prompt. A dialog stays with its own. */
  async follow(uri: string): Promise<void> {
    if (this.shown && this.form.view === "results" && uri !== this.uri) {
      this.uri = uri;
      await this.refresh();
    }
  }

  async changed(uri: string): Promise<void> {
    if (uri === this.uri) await this.refresh();
  }

  /** A dialog's cost and a card's button depend on the exact text. */
  edited(uri: string): void {
    if (uri !== this.uri || this.form.view === "results") return;
    clearTimeout(this.typingPause);
    this.typingPause = setTimeout(() => void this.refresh(), TYPING_PAUSE);
  }

  dispose(): void {
    this.shown?.dispose();
  }

  private async refresh(): Promise<void> {
    if (!this.shown?.visible) return;
    const own = ++this.newest;
    const page = (await send(this.client, PANEL, { ...this.form, uri: this.uri })) as Page | null;
    if (page && own === this.newest) {
      this.onScreen = page.uri;
      this.post({ page });
    }
  }

  private post(message: ToPage): void {
    void this.shown?.webview.postMessage(message);
  }

  private async receive({ show, amend, run }: FromPage): Promise<void> {
    const uri = this.onScreen ?? "";
    this.form = show ?? { ...this.form, ...amend };
    if (run?.command === HISTORY) {
      await restoreFromHistory(this.client, uri);
    } else if (run && WITH_STEPS_OF_OURS.includes(run.command)) {
      await vscode.commands.executeCommand(run.command, { uri });
    } else if (run) {
      this.form.anew = false;
      await sendReporting(this.client, run.command, { ...run.arguments, uri }, (progress) => {
        if (uri === this.uri) this.post({ progress: progress ?? { message: "Working…" } });
      });
    }
    await this.refresh();
  }

  private create(): vscode.WebviewPanel {
    const folder = vscode.Uri.joinPath(this.extension, "dist");
    const options = { enableScripts: true, enableFindWidget: true, retainContextWhenHidden: true, localResourceRoots: [folder] };
    const hasOwnGroup = vscode.window.tabGroups.all.length === 1;
    const panel = vscode.window.createWebviewPanel(PANEL, "Prompt Results", vscode.ViewColumn.Beside, options);
    const [nonce, script] = [randomUUID(), panel.webview.asWebviewUri(vscode.Uri.joinPath(folder, "webview/page.js"))];
    panel.webview.html = `<!doctype html>
      <html lang="en">
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-${nonce}'">
      <title>promptassay</title>
      <style id="style"></style>
      <main></main>
      <script nonce="${nonce}" src="${script.toString()}"></script>`;
    panel.webview.onDidReceiveMessage((message: FromPage) => {
      this.receive(message).catch((error: unknown) => vscode.window.showErrorMessage(String(error)));
    });
    // Or the next file that is opened would cover it.
    if (hasOwnGroup) void vscode.commands.executeCommand("workbench.action.lockEditorGroup");
    let wasVisible = true;
    panel.onDidChangeViewState(() => {
      if (panel.visible && !wasVisible) void this.refresh();
      wasVisible = panel.visible;
    });
    panel.onDidDispose(() => {
      this.shown = this.uri = undefined;
      const isLeftAlone = hasOwnGroup && vscode.window.tabGroups.all.length === 1;
      if (isLeftAlone) void vscode.commands.executeCommand("workbench.action.unlockEditorGroup");
    });
    return panel;
  }
}
