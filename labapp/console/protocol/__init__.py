"""Study ▸ Protocol: making a protocol, changing it, and previewing its screens.

`protocol_page.edit_protocol` and `new_protocol` open the editor, which is built on `console.forms`.
`entries` lists its sections in the order of a session, and adds, moves and removes steps.
`screen_preview` draws what the participant would see, and `protocol_dialogs` starts and saves a
protocol.
"""
