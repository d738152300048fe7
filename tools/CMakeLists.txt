# The commands.
swell_tool(swellc swell_driver)
target_link_options(swellc PRIVATE LINKER:--warn-unresolved-symbols) # until every stage has landed
