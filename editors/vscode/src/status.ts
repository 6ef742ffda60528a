// The status bar item: the active prompt's counts, verdict and spend, in the server's words.

import * as vscode from "vscode";

const ICONS = { none: "beaker", running: "loading~spin", pass: "pass", fail: "error", error: "warning" };

export interface Status {
  uri: string;
  state: keyof typeof ICONS;
  text: string;
  detail: string;
  asking?: boolean;
}

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("promptassay", vscode.StatusBarAlignment.Left);
  private readonly known = new Map<string, Status>();

  constructor() {
    this.item.name = "promptassay";
  }

  update(status: Status): void {
    if (status.text) this.known.set(status.uri, status);
    else this.known.delete(status.uri);
    const paths = [...this.known.keys()].map((uri) => vscode.Uri.parse(uri).fsPath);
    void vscode.commands.executeCommand("setContext", "promptassay.prompts", paths);
    if (status.state === "pass" || status.state === "fail") {
      void vscode.commands.executeCommand("setContext", "promptassay.hasResult", true); // for the walkthrough
    }
  }

  has(uri: string): boolean {
    return this.known.has(uri);
  }

  show(uri: string | undefined): void {
    const status = this.known.get(uri ?? "");
    if (!status) {
      this.item.hide();
      return;
    }
    const results = { title: "Show Results", command: "promptassay.showReport", arguments: [{ uri }] };
    this.item.text = `$(${status.asking ? "question" : ICONS[status.state]}) ${status.text}`;
    this.item.tooltip = `${status.detail}\nClick for the ${status.asking ? "question" : "results"}.`;
    this.item.command = status.asking ? "notifications.showList" : results;
    this.item.backgroundColor = status.asking ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}
