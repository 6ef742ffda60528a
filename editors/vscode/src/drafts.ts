// A rewrite is shown as a diff first. The server applies it if the user says so.

import { posix } from "node:path";

import * as vscode from "vscode";

const SCHEME = "promptassay-draft";

export interface Draft {
  uri: string;
  text: string;
  version: number;
  summary: string;
}

export class Drafts implements vscode.Disposable {
  private readonly open = new Map<string, { text: string; answer: (apply: boolean) => void }>();
  private made = 0;
  private readonly registered = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.open.get(uri.query)?.text,
    }),
    vscode.commands.registerCommand("promptassay.applyDraft", (uri?: vscode.Uri) => this.answer(uri, true)),
    vscode.commands.registerCommand("promptassay.discardDraft", (uri?: vscode.Uri) => this.answer(uri, false)),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const id of closed.flatMap((tab) => draftIn(tab) ?? [])) {
        if (tabsOf(id).length === 0) this.open.get(id)?.answer(false); // else it has only moved
      }
    }),
  );

  async confirm({ uri, text, version, summary }: Draft): Promise<boolean> {
    if (!vscode.workspace.getConfiguration("promptassay").get("previewRewrites")) return true;
    const [file, id] = [vscode.Uri.parse(uri), String(++this.made)];
    const answered = new Promise<boolean>((answer) => this.open.set(id, { text, answer }));
    await this.announce();
    const home = vscode.window.visibleTextEditors.find((editor) => editor.document.uri.fsPath === file.fsPath);
    const title = `${posix.basename(file.path)} ↔ v${String(version)}`;
    const draft = file.with({ scheme: SCHEME, query: id });
    await vscode.commands.executeCommand("vscode.diff", file, draft, title, {
      preview: false,
      viewColumn: home?.viewColumn ?? vscode.ViewColumn.One,
    });
    await wrapLines();
    void vscode.window.showInformationMessage(summary, "Apply", "Discard").then((choice) => {
      if (choice) this.open.get(id)?.answer(choice === "Apply");
    });
    const apply = await answered;
    this.open.delete(id);
    await this.announce();
    await vscode.window.tabGroups.close(tabsOf(id));
    return apply;
  }

  dispose(): void {
    for (const { answer } of this.open.values()) answer(false);
    this.registered.dispose();
  }

  private answer(draft: vscode.Uri | undefined, apply: boolean): boolean {
    const shown = draft?.query ?? draftIn(vscode.window.tabGroups.activeTabGroup.activeTab);
    const pending = this.open.get(shown ?? [...this.open.keys()].at(-1) ?? "");
    pending?.answer(apply);
    return pending !== undefined;
  }

  private announce(): Thenable<unknown> {
    return vscode.commands.executeCommand("setContext", "promptassay.hasDraft", this.open.size > 0);
  }
}

/** A prompt's paragraph is one line, so most changes would be out of sight. */
async function wrapLines(): Promise<void> {
  const settings = vscode.workspace.getConfiguration(undefined, vscode.window.activeTextEditor?.document);
  if (settings.get("diffEditor.wordWrap") === "inherit" && settings.get("editor.wordWrap") === "off") {
    await vscode.commands.executeCommand("editor.action.toggleWordWrap");
  }
}

function draftIn(tab: vscode.Tab | undefined): string | undefined {
  const shown = tab?.input instanceof vscode.TabInputTextDiff ? tab.input.modified : undefined;
  return shown?.scheme === SCHEME ? shown.query : undefined;
}

function tabsOf(id: string): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => draftIn(tab) === id);
}
