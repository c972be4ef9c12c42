//! Adds to the generated OpenAPI document what every route has in common.

use utoipa::openapi::path::{ParameterBuilder, ParameterIn};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, InfoBuilder, OpenApi, Ref, Required, ResponseBuilder};
use utoipa::{PartialSchema, ToSchema};

use super::caller::USER_HEADER;
use super::problem::{MEDIA_TYPE, Problem};
use crate::engine::skills::library::Sort;

pub fn complete(mut document: OpenApi) -> OpenApi {
    document.info = InfoBuilder::new()
        .title("skillmill")
        .version(env!("CARGO_PKG_VERSION"))
        .description(Some(env!("CARGO_PKG_DESCRIPTION")))
        .build();
    document.security = Some(vec![SecurityRequirement::new("token", Vec::<String>::new())]);
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    // Only the types in bodies are collected from the routes.
    components.schemas.extend([(Problem::name().into(), Problem::schema()), (Sort::name().into(), Sort::schema())]);

    let user = ParameterBuilder::new()
        .name(USER_HEADER)
        .parameter_in(ParameterIn::Header)
        .required(Required::False)
        .schema(Some(String::schema()));
    let user = user
        .description(Some("The user that a service or admin token acts for: any text, in UTF-8. A new one is created."))
        .build();
    let problem = ResponseBuilder::new().description("The request was refused, or failed");
    let problem = problem.content(MEDIA_TYPE, Content::new(Some(Ref::from_schema_name(Problem::name())))).build();
    for (route, path) in &mut document.paths.paths {
        for operation in [&mut path.get, &mut path.post, &mut path.put, &mut path.delete].into_iter().flatten() {
            if !route.contains("/admin/") {
                operation.parameters.get_or_insert_default().push(user.clone().into());
            }
            operation.responses.responses.insert("default".into(), problem.clone().into());
        }
    }
    document
}
