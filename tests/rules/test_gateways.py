"""Code that passes other people's requests and usage along."""


def test_a_marker_that_is_only_rewritten_adds_no_breakpoint(project):
    project.expect("""
        from vendor import checked

        def rewritten(fields, rewrite):
            if "cache_control" not in fields:
                return fields
            return {**fields, "cache_control": rewrite(fields["cache_control"])}

        def forward(messages, rewrite):
            return [rewritten(checked(dict(message)).copy(), rewrite) for message in messages]
    """)


def test_geminis_counts_may_be_added_up_under_their_own_names(project):
    project.expect("""
        def combined(first, second):
            return {
                "promptTokenCount": first["promptTokenCount"] + second["promptTokenCount"],
                "responseTokenCount": first["responseTokenCount"] + second["responseTokenCount"],
            }
    """)


def test_a_handler_for_two_providers_reads_each_by_its_own_names(project):
    project.expect("""
        def on_event(event, ledger):
            if event.get("type") == "message_delta":
                ledger.touch()
            if event.get("object") == "chat.completion.chunk":
                ledger.add(event["usage"].get("prompt_tokens"), event["usage"].get("completion_tokens"))
    """)


def test_realtime_events_are_not_taken_for_those_of_the_responses_api(project):
    project.expect("""
        def on_event(event, ledger):
            if event.type == "response.created":
                ledger.start()
            elif event.type == "response.done":
                ledger.add(event.response.usage.input_token_details.cached_tokens)
    """)


def test_the_hook_sees_a_set_in_a_file_with_no_other_sign_of_a_prompt(project):
    app = """
        from listing import modules

        def blocks(manual):
            return [{"type": "text", "text": manual + modules(), "cache_control": {"type": "ephemeral"}}]
    """
    listing = """
        def modules():
            return ", ".join({"json", "math"})  # expect: LU304
    """
    project.expect(app, "listing.py", listing=listing)
