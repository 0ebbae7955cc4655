#include <nanobind/stl/string_view.h>

#include "python/bindings.h"

namespace lakesift::python {
namespace {

// Call(), and the forms that are no function of a filter's text.
Expr Apply(std::string_view name, const std::vector<Expr>& operands) {
  if (name == "and") return And(operands);
  if (name == "or") return Or(operands);
  if (operands.size() == 1) {
    if (name == "not") return !operands[0];
    if (name == "is_null") return operands[0].IsNull();
  }
  if (operands.size() == 2) {
    const Expr& left = operands[0];
    const Expr& right = operands[1];
    if (name == "=") return left == right;
    if (name == "!=") return left != right;
    if (name == "<") return left < right;
    if (name == "<=") return left <= right;
    if (name == ">") return left > right;
    if (name == ">=") return left >= right;
  }
  return Call(name, operands);
}

}  // namespace

void BindExpr(nb::module_& module) {
  nb::class_<Expr>(module, "Expr")
      .def_static("column", ColumnAt)
      .def_static("constant", [](const Value& value) { return Expr(value); })
      .def_static("apply", Apply)
      .def("is_in",
           [](const Expr& self, const Value& members) {
             return self.In(std::get<Value::List>(members.data));
           })
      // To the type of the schema's one field.
      .def("cast",
           [](const Expr& self, nb::handle schema) {
             return self.Cast(ImportSchema(schema).fields.at(0).type);
           })
      .def("__str__", &Expr::ToString);
}

}  // namespace lakesift::python
