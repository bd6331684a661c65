//! Makes the Firefox extension from Chrome's. Only the manifest differs.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::workspace::Workspace;

/// The native host's manifest admits this id.
const ADDON_ID: &str = "tabmux@tabmux.dev";
/// The first release that tells a sender's `documentId` and has `userScripts.execute`.
const OLDEST_FIREFOX: &str = "153.0";

pub fn assemble(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    let out = workspace.empty_folder("firefox")?;
    for file in shell.read_dir(workspace.dist.join("chrome"))? {
        shell.copy_file(file, &out)?;
    }
    let chrome = serde_json::from_str(&shell.read_file("manifest.json")?)?;
    let manifest = manifest(chrome).context("manifest.json has an unexpected shape")?;
    Ok(shell.write_file(out.join("manifest.json"), format!("{manifest:#}\n"))?)
}

fn manifest(mut manifest: Value) -> Option<Value> {
    manifest["browser_specific_settings"] = json!({
        "gecko": {
            "id": ADDON_ID,
            "strict_min_version": OLDEST_FIREFOX,
            // Mozilla counts what goes to a native application, and the chat's goes to its provider.
            "data_collection_permissions": { "required": ["browsingActivity", "websiteContent"] },
        },
    });
    manifest["background"] = json!({ "scripts": [manifest["background"]["service_worker"]] });
    manifest["sidebar_action"] = json!({
        "default_panel": manifest["side_panel"]["default_path"],
        "default_title": manifest["name"],
        "open_at_install": false,
    });
    if let Some(icons) = manifest.get("icons").cloned() {
        manifest["sidebar_action"]["default_icon"] = icons;
    }
    // Firefox grants `userScripts` only when the user asks for it.
    manifest["optional_permissions"].as_array_mut()?.push("userScripts".into());
    let permissions = manifest["permissions"].as_array_mut()?;
    permissions.retain(|name| {
        name != "sidePanel"
            && name != "debugger"
            && name != "userScripts"
            && name != "declarativeNetRequestWithHostAccess"
    });
    // Without it, no tab can be opened in a container.
    permissions.push("cookies".into());
    let chrome_only = ["key", "message_serialization", "minimum_chrome_version", "side_panel"];
    manifest.as_object_mut()?.retain(|key, _| !chrome_only.contains(&key.as_str()));
    Some(manifest)
}
