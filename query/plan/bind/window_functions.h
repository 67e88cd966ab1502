// Binds the parts of one call with OVER.
#pragma once

#include "query/exec/window/window.h"
#include "query/plan/bind/binder.h"

namespace pinstripe::query {

// Whether it is one that needs OVER.
bool IsWindowFunction(std::string_view name);
// All of those, separated by commas.
std::string WindowFunctionNames();

// Fills in the function and the arguments of `call`, and returns the type of its values.
Type BindWindowFunction(const Node& node, RecordBinder& binder, WindowCall& call);

// `plan` has its keys.
WindowFrame BindWindowFrame(const WindowSyntax::FrameRows& frame, const WindowPlan& plan,
                            RecordBinder& binder);

}  // namespace pinstripe::query
