// The language client registers the server's commands. From the palette they come with no
// arguments, which are filled in here. The server shows their results and applies their edits.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";

import { HISTORY, RESTORE, restoreFromHistory } from "./history";
import type { Panel } from "./panel";
import { send, sendWithNotification, type Arguments } from "./requests";

const EVALUATE = "promptassay.evaluate";
const ITERATE = "promptassay.iterate";
const PREVIEW = "promptassay.preview";
const DISMISS = "promptassay.dismiss";
const DRAFT_TESTS = "promptassay.draftTests";
const CALL_NO_MODEL = [HISTORY, RESTORE, PREVIEW, DISMISS, "promptassay.cancel", "promptassay.applyPatch"];
/** These open the panel, unless their arguments leave nothing to set up. */
const VIEWS: Record<string, string | undefined> = {
  "promptassay.showReport": "results",
  "promptassay.showResults": "results",
  "promptassay.compare": "compare",
  "promptassay.optimize": "optimize",
};

interface Change {
  applied: boolean;
  uri?: string;
}

export async function executeCommand(
  client: LanguageClient,
  panel: Panel,
  command: string,
  [given]: unknown[],
): Promise<unknown> {
  // A button in an editor's title bar passes that editor's URI.
  const args: Arguments =
    given instanceof vscode.Uri
      ? { uri: client.code2ProtocolConverter.asUri(given) }
      : { ...(given as Arguments | undefined) };
  if (!args.uri) {
    const editor = vscode.window.activeTextEditor;
    args.uri = editor ? client.code2ProtocolConverter.asUri(editor.document.uri) : panel.uri;
    if (!args.uri) {
      void vscode.window.showWarningMessage("Open a prompt file first.");
      return undefined;
    }
    if (command === HISTORY) return restoreFromHistory(client, args.uri);
    if (editor && command === ITERATE) args.improvementId ??= findingAtCursor(client, editor);
    if (editor && command === PREVIEW) args.position = client.code2ProtocolConverter.asPosition(editor.selection.active);
  }
  const view = VIEWS[command];
  if (view && Object.keys(args).every((key) => key === "uri" || key === "shorten")) {
    return panel.open(args.uri, { ...args, view, anew: true });
  }
  const result = await (CALL_NO_MODEL.includes(command) ? send : sendWithNotification)(client, command, args);
  if (command === DISMISS || command === DRAFT_TESTS) await saveChanged(client, result as Change | undefined);
  return result;
}

/** CI reads the settings and the tests from disk. */
async function saveChanged(client: LanguageClient, change: Change | undefined): Promise<void> {
  if (!change?.applied || !change.uri) return;
  const document = await vscode.workspace.openTextDocument(client.protocol2CodeConverter.asUri(change.uri));
  if (document.isDirty) await document.save();
}

export async function evaluateWithFocus(): Promise<void> {
  const focus = await vscode.window.showInputBox({
    prompt: "What should the evaluation pay most attention to?",
    placeHolder: "For example: the tone of refusals",
  });
  if (focus !== undefined) await vscode.commands.executeCommand(EVALUATE, { focus });
}

/** Unless the cursor singles out a finding, the server asks which one is meant. */
function findingAtCursor(client: LanguageClient, editor: vscode.TextEditor): string | undefined {
  const cursor = editor.selection.active;
  const ids = (client.diagnostics?.get(editor.document.uri) ?? [])
    .filter((diagnostic) => diagnostic.range.contains(cursor))
    .flatMap((diagnostic) => (diagnostic as { data?: { id?: string } }).data?.id ?? []);
  return ids.length === 1 ? ids[0] : undefined;
}
